// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/fetched.h"

#include "base/unaligned.h"

static const void *copy_of(struct arena *arena, const void *bytes, size_t size)
{
	return size ? memcpy(arena_alloc(arena, size), bytes, size) : NULL;
}

const struct fetched *fetched_copy(const struct fetched *fetched, struct arena *arena)
{
	size_t count = fetched->fetch_plan->fetch_count;
	struct fetched *copy = arena_alloc(arena, sizeof(*copy) + count * sizeof(*copy->bytes));
	const uint8_t **bytes = (const uint8_t **)(copy + 1);

	*copy = *fetched;
	copy->bytes = bytes;
	if (fetched->has_status)
		copy->has_status = copy_of(arena, fetched->has_status, count);
	for (size_t i = 0; i < count; i++) {
		size_t words = fetched->fetch_plan->fetches[i].fetch.block_words ?: 1;
		size_t before =
			fetched_has_status(fetched, (int)i) ? sizeof(struct fetch_status) : 0;

		if (fetched->bytes[i])
			bytes[i] = (const uint8_t *)copy_of(arena, fetched->bytes[i] - before,
							    before + words * WORD) +
				   before;
	}
	return copy;
}

/* Go moves a stack that grows, and with it all that points there. */
static uint64_t moved(const struct fetched *exit, uint64_t word)
{
	struct range before = exit->entry->moving_stack;

	return range_has(before, word) ? word - before.end + exit->moving_stack.end : word;
}

/* Whether an exit's fetch began with the word that the entry of the same call fetched. */
static const char *check_remembered(const struct fetched *exit, int index)
{
	const struct fetched *entry = exit->entry;
	int remembered = exit->fetch_plan->fetches[index].remembered;
	uint64_t used = read_u64(exit->bytes[index] - sizeof(struct fetch_status) - WORD);
	const char *fault = NULL;
	size_t size = WORD;

	if (!entry->bytes[remembered])
		return NOT_FETCHED;
	if (fetched_has_status(entry, remembered))
		fault = fetched_fault(entry, remembered, &size);
	if (size < WORD)
		return fault;
	return used == moved(exit, read_u64(entry->bytes[remembered]))
		       ? NULL
		       : "its address was lost before the return";
}

const char *fetched_fault(const struct fetched *fetched, int index, size_t *size)
{
	static const char *const reasons[] = {
		[FAULT_NONE] = BAD_POINTER,
		[FAULT_NULL] = NULL_POINTER,
		[FAULT_BAD_POINTER] = BAD_POINTER,
		[FAULT_SECCOMP] = "not read under seccomp",
		[FAULT_NO_TLS] = "not allocated in this thread yet",
		[FAULT_NO_THREAD_POINTER] = "the thread pointer cannot be read",
		[FAULT_UNKNOWN_LIBC] = "its place in the C library is not known",
	};
	const char *reason = fetched->fetch_plan->fetches[index].fetch.reg == REMEMBERED_WORD
				     ? check_remembered(fetched, index)
				     : NULL;
	struct fetch_status status;

	memcpy(&status, fetched->bytes[index] - sizeof(status), sizeof(status));
	*size = reason ? 0 : status.size;
	/* The target writes the status, and may write anything. */
	return reason ?: status.fault < COUNT_OF(reasons) ? reasons[status.fault] : BAD_POINTER;
}
