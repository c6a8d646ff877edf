// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/arena.h"

#include <stdalign.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

enum {
	SMALLEST_BLOCK = 256,
	MAX_BLOCK_SIZE = 1 << 18
};

struct arena_block {
	struct arena_block *older;
	size_t size;
	alignas(max_align_t) char bytes[];
};

static void *carve(struct arena *arena, size_t size, size_t alignment)
{
	struct arena_block *block = arena->newest;
	size_t at = (arena->used + alignment - 1) & -alignment;

	if (!block || at + size > block->size) {
		size_t room =
			MAX(size, block ? MIN(block->size * 2, MAX_BLOCK_SIZE) : SMALLEST_BLOCK);

		block = memory_resize(NULL, 1, sizeof(*block) + room);
		*block = (struct arena_block){ .older = arena->newest, .size = room };
		arena->newest = block;
		at = 0;
	}
	arena->used = at + size;
	return block->bytes + at;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	return memset(carve(arena, size, alignof(max_align_t)), 0, size);
}

char *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	char *copy = carve(arena, size + 1, 1);

	if (size)
		memcpy(copy, bytes, size);
	copy[size] = '\0';
	return copy;
}

void arena_reset(struct arena *arena)
{
	while (arena->newest && arena->newest->older) {
		struct arena_block *older = arena->newest->older;

		arena->newest->older = older->older;
		free(older);
	}
	arena->used = 0;
}

void arena_free(struct arena *arena)
{
	arena_reset(arena);
	free(TAKE(arena->newest));
}
