// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses where a file's stubs go in an address space. */
#include <gelf.h>
#include <sys/param.h>

#include "arch/arch.h"
#include "base/memory.h"
#include "base/text.h"
#include "engine/jump/install.h"
#include "process/maps.h"
#include "process/proc.h"

enum {
	LOWEST_ADDRESS = 1 << 20, /* a null pointer with an offset should still fault */
	MARGIN = 1 << 20,	  /* of the reach, for operands that point just outside the file */
	/* AddressSanitizer's shadow begins here on x86-64. */
	LOW_MEMORY_END = 0x7fff7000,
};

/* The best comes first. */
enum room_rank {
	ROOM_BELOW, /* where mmap itself would go on to, and so where sanitizers expect mappings */
	ROOM_ABOVE,
	ROOM_FIRST, /* below all else; some programs take their first mapping for their own file */
	ROOM_PAST_HEAP, /* as far off as can be; where brk fails, malloc turns to mmap */
	ROOM_NONE,
};

struct room_search {
	struct range file;
	struct range reach;
	uint64_t size;
	uint64_t
		slack; /* to leave at the top of a gap, where another thread's next mmap would go */
	enum room_rank rank;
	uint64_t address;
};

static struct range loaded_range(const struct binary *binary, uint64_t bias)
{
	struct range range = { UINT64_MAX, 0 };
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(binary->elf, i, &header); i++) {
		if (header.p_type != PT_LOAD)
			continue;
		range.start = MIN(range.start, bias + header.p_vaddr);
		range.end = MAX(range.end, bias + header.p_vaddr + header.p_memsz);
	}
	return range;
}

/* Gaps come in order of address. */
static void consider(struct room_search *search, struct range gap, bool is_heaps)
{
	uint64_t page = getpagesize();
	enum room_rank below = gap.start ? ROOM_BELOW : ROOM_FIRST;

	gap.start = roundup(MAX(gap.start, search->reach.start), page);
	gap.end = MIN(gap.end, search->reach.end) / page * page;
	if (gap.end < gap.start || gap.end - gap.start < search->size + search->slack)
		return;

	enum room_rank rank = gap.end <= search->file.start ? below
			      : is_heaps		    ? ROOM_PAST_HEAP
							    : ROOM_ABOVE;

	if (rank < search->rank || rank == ROOM_BELOW) {
		search->rank = rank;
		search->address =
			gap.end - MIN(gap.end - gap.start, search->size + 2 * search->slack);
	}
}

/* The loader may not yet have mapped all of the file. */
static void consider_around_file(struct room_search *search, struct range gap, bool is_heaps)
{
	consider(search, (struct range){ gap.start, MIN(gap.end, search->file.start) }, is_heaps);
	consider(search, (struct range){ MAX(gap.start, search->file.end), gap.end }, is_heaps);
}

static void consider_all(struct room_search *search, const mapping_vector *mappings, uint64_t heap)
{
	uint64_t free_from = 0;

	vector_each(mapping, mappings) {
		struct range gap = { free_from, mapping->start };

		/* All the room under the stack is the stack's. */
		if (text_equal(mapping->path, "[stack]"))
			break;
		if (range_has(gap, heap)) {
			consider_around_file(search, (struct range){ gap.start, heap }, false);
			consider_around_file(search, (struct range){ heap, gap.end }, true);
		} else {
			consider_around_file(search, gap, false);
		}
		free_from = mapping->end;
		if (text_equal(mapping->path, "[heap]"))
			heap = mapping->end;
	}
}

bool install_find_room(pid_t tid, const struct binary *binary, uint64_t bias, size_t size,
		       uint64_t *address, struct error *err)
{
	const uint64_t jump_reach = arch.elf_machine == EM_X86_64 ? 2048ul << 20 : 128 << 20;
	const uint64_t reach = jump_reach - MARGIN;
	AUTO(maps_free) mapping_vector mappings = { 0 };
	struct range file = loaded_range(binary, bias);
	struct room_search search = {
		.file = file,
		.reach = { MAX(file.end, reach + LOWEST_ADDRESS) - reach, file.start + reach },
		.size = roundup(size, (size_t)getpagesize()),
		.slack = proc_status_number(tid, "Threads") > 1 ? jump_reach / 16 : 0,
		.rank = ROOM_NONE,
	};
	uint64_t heap = proc_heap_start(tid);

	if (file.end <= LOW_MEMORY_END)
		search.reach.end = MIN(search.reach.end, LOW_MEMORY_END);
	maps_read_raw(tid, &mappings);
	consider_all(&search, &mappings, heap);
	if (search.rank == ROOM_NONE) {
		search.slack = 0;
		consider_all(&search, &mappings, heap);
	}
	*address = search.address;
	return search.rank != ROOM_NONE ||
	       fail(err, "there is no room for %zuK of stubs within reach of its code",
		    (size_t)(search.size >> 10));
}
