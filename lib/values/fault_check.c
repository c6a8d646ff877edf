// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/fault_check.h"

#include "base/unaligned.h"

enum {
	NEARBY = 1 << 20,
};

/* Nothing of a process is mapped from here on. */
#define USER_END ((uint64_t)1 << 56)

static bool is_beside_stack_or_file(const struct fetched *fetched, uint64_t address)
{
	return address - fetched->stack_position < NEARBY ||
	       (fetched->binary &&
		address - fetched->bias - fetched->binary->segments.items->vaddrs.start <
			vector_last(&fetched->binary->segments)->vaddrs.end + NEARBY);
}

/*
 * A process that has ended seems to have everything mapped, address 0 included. Then only what is
 * likely decides: a word of zeros is common, unless it is far below a program that has been moved,
 * but a whole string's worth is as often a fault.
 */
const char *fault_check_address(const struct fetched *fetched, uint64_t address, bool is_text)
{
	if (address < PAGE || address >= USER_END)
		return BAD_POINTER;
	if (!fetched->is_mapped)
		return NULL;
	if (!fetched->is_mapped(fetched->pid, address))
		return BAD_POINTER;
	if ((!is_text && (address > UINT32_MAX || !fetched->bias)) ||
	    is_beside_stack_or_file(fetched, address) || !fetched->is_mapped(fetched->pid, 0))
		return NULL;
	return is_text ? "empty, or a bad pointer" : "zero, or a bad pointer";
}

static const char *check_word(const struct fetched *fetched, int index);

const char *fault_check_source(const struct fetched *fetched, int index, uint64_t *address)
{
	const struct guarded_fetch *guarded = &fetched->fetch_plan->fetches[index];
	const char *reason;

	*address = 0;
	if (!fetched->bytes[index])
		return NOT_FETCHED;
	if (guarded->pointer == NO_FETCH)
		return NULL;
	if ((reason = check_word(fetched, guarded->pointer)))
		return reason;

	uint64_t pointer = read_u64(fetched->bytes[guarded->pointer]);

	*address = pointer + guarded->fetch.offsets[guarded->fetch.loads - 1];
	return !pointer ? NULL_POINTER : *address < PAGE ? BAD_POINTER : NULL;
}

static const char *check_word(const struct fetched *fetched, int index)
{
	uint64_t address;
	const char *reason = fault_check_source(fetched, index, &address);

	if (reason || !address || read_u64(fetched->bytes[index]))
		return reason;
	return fault_check_address(fetched, address, false);
}

bool fault_check_is_torn(const struct fetched *fetched, uint64_t address, uint64_t word)
{
	if (!arch.tears_words || address % PAGE <= PAGE - WORD || word >> 8 || !fetched->is_mapped)
		return false;
	return !fetched->is_mapped(fetched->pid, address + WORD) ||
	       fetched->is_mapped(fetched->pid, 0);
}

/* A word that runs into a page that is not there keeps its first bytes, and the rest are zeros. */
static const char *check_next_page(const struct fetched *fetched, const struct fetch_span *span,
				   uint64_t address, uint64_t word)
{
	size_t in_page = PAGE - address % PAGE;

	if ((size_t)span->skip + span->size <= in_page || word >> 8 * in_page)
		return NULL;
	return fault_check_address(fetched, address + in_page, false);
}

const char *fault_check_span(const struct fetched *fetched, const struct fetch_span *span)
{
	size_t size;

	if (fetched_has_status(fetched, span->fetch)) {
		const char *fault = fetched_fault(fetched, span->fetch, &size);

		return size < (size_t)span->skip + span->size ? fault : NULL;
	}

	const char *reason = check_word(fetched, span->fetch);
	uint64_t address;

	if (reason || span->skip + span->size <= 1)
		return reason;
	fault_check_source(fetched, span->fetch, &address);

	uint64_t word = read_u64(fetched->bytes[span->fetch]);

	if ((reason = check_next_page(fetched, span, address, word)))
		return reason;
	return fault_check_is_torn(fetched, address, word) ? "too near the end of its mapping"
							   : NULL;
}
