// SPDX-License-Identifier: GPL-2.0-or-later
/* An arena allocator: many small allocations that are freed together. A zeroed arena is empty. */
#pragma once

#include <stddef.h>

struct arena {
	struct arena_block *newest;
	size_t used;
};

/* Zeroed, and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));

/* A copy with a NUL after it. */
char *arena_copy(struct arena *arena, const void *bytes, size_t size)
	__attribute__((returns_nonnull));

/* Ends all allocations, but keeps memory for the next ones. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

#define arena_free_by_scope arena_free
