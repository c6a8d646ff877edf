// SPDX-License-Identifier: GPL-2.0-or-later
#include "trace/backtrace.h"

uint64_t backtrace_hash(const struct backtrace *stack)
{
	uint64_t hash = stack->is_cut;

	for (size_t i = 0; i < stack->count; i++) {
		hash = (hash ^ (uintptr_t)stack->frames[i]) * 0x9e3779b97f4a7c15u;
		hash ^= hash >> 32;
	}
	return hash;
}

bool backtrace_equal(const struct backtrace *a, const struct backtrace *b)
{
	return a->count == b->count && a->is_cut == b->is_cut &&
	       (!a->count || !memcmp(a->frames, b->frames, a->count * sizeof(*a->frames)));
}
