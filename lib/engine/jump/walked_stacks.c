// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/walked_stacks.h"

#include "engine/record.h"
#include "recorder/shared.h"

enum {
	MAX_SIZE = 8 << 20 /* then all are forgotten */
};

struct named_stack {
	struct walked_stack walked;
	struct backtrace backtrace;
};

static uint64_t hash_of(const struct walked_stack *stack)
{
	uint64_t hash = stack->pc + stack->layout;

	for (size_t i = 0; i < stack->returns.count; i++)
		hash = (hash << 23 | hash >> 41) + stack->returns.addresses[i] * GOLDEN_RATIO;
	return hash;
}

static bool is_same(const struct walked_stack *a, const struct walked_stack *b)
{
	return a->pc == b->pc && a->layout == b->layout && a->is_entry == b->is_entry &&
	       a->returns.is_cut == b->returns.is_cut && a->returns.count == b->returns.count &&
	       (!a->returns.count ||
		memcmp(a->returns.addresses, b->returns.addresses, a->returns.count * WORD) == 0);
}

static struct binary *locate(void *files, uint64_t address, uint64_t *bias)
{
	return layout_locate(files, address, bias);
}

static void *keep(struct walked_stacks *stacks, const void *bytes, size_t size)
{
	stacks->size += size;
	return size ? memcpy(arena_alloc(&stacks->arena, size), bytes, size) : NULL;
}

static struct named_stack *name(struct walked_stacks *stacks, const struct walked_stack *stack,
				const loaded_vector *files)
{
	if (stacks->size > MAX_SIZE)
		walked_stacks_free(stacks);
	stacks->unwinder.locate = locate;
	stacks->unwinder.context = (void *)files;

	struct named_stack named = { *stack, unwind_walked(&stacks->unwinder, stack->pc,
							   stack->is_entry, stack->returns) };

	named.walked.returns.addresses =
		keep(stacks, stack->returns.addresses, stack->returns.count * WORD);
	named.backtrace.frames =
		keep(stacks, named.backtrace.frames, named.backtrace.count * sizeof(void *));
	return keep(stacks, &named, sizeof(named));
}

const struct backtrace *walked_stacks_name(struct walked_stacks *stacks,
					   const struct walked_stack *stack,
					   const loaded_vector *files)
{
	uint64_t hash = hash_of(stack);
	struct named_stack *named = map_get(&stacks->known, hash);

	if (!named || !is_same(&named->walked, stack)) {
		named = name(stacks, stack, files);
		map_put(&stacks->known, hash, named);
	}
	return &named->backtrace;
}

void walked_stacks_free(struct walked_stacks *stacks)
{
	map_free(&stacks->known);
	arena_free(&stacks->arena);
	unwinder_free(&stacks->unwinder);
	*stacks = (struct walked_stacks){ 0 };
}
