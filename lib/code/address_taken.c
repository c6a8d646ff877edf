// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/address_taken.h"

#include <sys/param.h>

#include "arch/arch.h"
#include "base/map.h"
#include "code/entry_points.h"

enum {
	CHUNK = 256 << 10,
	PAGE = 1 << 12,	 /* code forms an address from its page and the rest, */
	PIECE = 1 << 16, /* or from pieces of this size */
};

struct pointer_index {
	struct map numbers; /* addresses of code, their pages, and small constants */
	bool is_added[PAGE];
	bool is_incomplete;
};

static void note_instruction(const struct binary *binary, const uint8_t *code, uint64_t vaddr,
			     struct pointer_index *index)
{
	struct instruction step;
	struct effects effects;

	if (!arch_decode(code, arch.instruction_size, vaddr, &step))
		return;
	arch_effects(code, &step, &effects);
	if (!effects.has_address || effects.address.is_memory)
		return;

	uint64_t number = effects.address.offset;

	if (effects.address.reg != NO_REGISTER && number < PAGE)
		index->is_added[number] = true;
	if (effects.address.reg == NO_REGISTER &&
	    (number < PIECE || number % PAGE == 0 || binary_is_code(binary, number)))
		map_add(&index->numbers, number);
}

/* The words of the loaded file include its relocations and its exported symbols. */
static void note_bytes(const struct binary *binary, const uint8_t *bytes, struct range vaddrs,
		       bool is_code, struct pointer_index *index)
{
	size_t size = vaddrs.end - vaddrs.start, step = arch.instruction_size;
	uint64_t word;

	for (size_t at = 0; at + step <= size; at += step) {
		if (is_code)
			note_instruction(binary, bytes + at, vaddrs.start + at, index);
		if (at + sizeof(word) > size)
			continue;
		memcpy(&word, bytes + at, sizeof(word));
		if (binary_is_code(binary, word))
			map_add(&index->numbers, word);
	}
}

static void index_build(struct binary *binary, void *memory)
{
	AUTO(free) uint8_t *bytes = memory_zeroed(CHUNK + sizeof(uint64_t));
	struct pointer_index *index = memory;

	vector_each(segment, &binary->segments) {
		uint64_t start = roundup(segment->vaddrs.start, arch.instruction_size);

		for (uint64_t at = start; at < segment->vaddrs.end; at += CHUNK) {
			uint64_t end = MIN(segment->vaddrs.end, at + CHUNK + sizeof(uint64_t));

			if (binary_read(binary, at, bytes, end - at))
				note_bytes(binary, bytes, (struct range){ at, end },
					   segment->is_code, index);
			else
				index->is_incomplete = true;
		}
	}
}

static void index_free(void *memory)
{
	map_free(&((struct pointer_index *)memory)->numbers);
}

static void points_build(struct binary *binary, void *memory)
{
	struct code_image image;

	if (code_image_read(binary, &image))
		*(const struct entry_points **)memory = entry_points_of(&image);
	code_image_free(&image);
}

/* Where instructions differ in size, one of them holds a whole address. */
static bool may_be_mentioned(struct binary *binary, uint64_t vaddr)
{
	static const struct index_kind kind = { sizeof(void *), points_build, NULL };
	const struct entry_points *points =
		*(const struct entry_points **)binary_index(binary, &kind);

	return !points || !range_has(points->vaddrs, vaddr) || entry_points_is_taken(points, vaddr);
}

bool address_may_be_taken(struct binary *binary, uint64_t vaddr)
{
	if (!arch.instruction_size)
		return may_be_mentioned(binary, vaddr);

	static const struct index_kind kind = { sizeof(struct pointer_index), index_build,
						index_free };
	const struct pointer_index *index = binary_index(binary, &kind);

	return index->is_incomplete || map_get(&index->numbers, vaddr) ||
	       map_get(&index->numbers, vaddr % PIECE) ||
	       (map_get(&index->numbers, vaddr - vaddr % PAGE) && index->is_added[vaddr % PAGE]);
}
