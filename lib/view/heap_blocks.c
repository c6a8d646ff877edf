// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/heap_blocks.h"

#include "trace/backtrace.h"

/* A block is one word in a map: the index of its stack, which is never 0, above its size. */
enum {
	SIZE_BITS = 47,
	MIN_SHRUNK_SLOTS = 1024
};

_Static_assert(MAX_HEAP_STACKS + 2 <= 1 << (64 - SIZE_BITS), "an index must fit beside a size");

struct heap_process {
	struct map blocks; /* by address */
	bool has_ended;
};

static struct heap_stack *stack_new(struct heap_blocks *heap, const struct backtrace *backtrace)
{
	size_t size = backtrace->count * sizeof(*backtrace->frames);
	struct heap_stack *stack = memory_zeroed(sizeof(*stack) + size);

	stack->backtrace = (struct backtrace){ stack->frames, backtrace->count, backtrace->is_cut };
	if (size)
		memcpy(stack->frames, backtrace->frames, size);
	if (heap->spare_indexes.count) {
		stack->index = heap->spare_indexes.items[--heap->spare_indexes.count];
	} else {
		stack->index = heap->stacks.count;
		vector_push(&heap->stacks, NULL);
	}
	heap->frame_count += backtrace->count;
	return heap->stacks.items[stack->index] = stack;
}

void heap_blocks_init(struct heap_blocks *heap)
{
	*heap = (struct heap_blocks){ 0 };
	vector_push(&heap->stacks, NULL);
	heap->other = stack_new(heap, &(struct backtrace){ 0 });
	heap->other->holds++;
}

struct heap_stack *heap_blocks_hold(struct heap_blocks *heap, const struct backtrace *backtrace)
{
	uint64_t hash = backtrace_hash(backtrace);
	struct heap_stack *stack = map_get(&heap->stacks_by_hash, hash);

	if (!stack && heap->stacks_by_hash.count < MAX_HEAP_STACKS &&
	    heap->frame_count + backtrace->count <= MAX_HEAP_FRAMES) {
		stack = stack_new(heap, backtrace);
		stack->hash = hash;
		map_put(&heap->stacks_by_hash, hash, stack);
	} else if (!stack || !backtrace_equal(&stack->backtrace, backtrace)) {
		stack = heap->other;
	}
	stack->holds++;
	return stack;
}

void heap_blocks_release(struct heap_blocks *heap, struct heap_stack *stack)
{
	if (!stack || --stack->holds || stack->total.count)
		return;
	map_take(&heap->stacks_by_hash, stack->hash);
	heap->stacks.items[stack->index] = NULL;
	heap->frame_count -= stack->backtrace.count;
	vector_push(&heap->spare_indexes, stack->index);
	free(stack);
}

static struct heap_block uncount(struct heap_blocks *heap, uint64_t address, const void *packed)
{
	struct heap_block block = { address, (uintptr_t)packed & (((uint64_t)1 << SIZE_BITS) - 1),
				    heap->stacks.items[(uintptr_t)packed >> SIZE_BITS] };

	block.stack->total.bytes -= block.size;
	block.stack->total.count--;
	block.stack->holds++;
	return block;
}

/* Its blocks stay in the totals. */
static void forget(struct heap_blocks *heap, pid_t pid)
{
	struct heap_process *process = map_take(&heap->processes, pid);

	heap->block_count -= process->blocks.count;
	heap->ended_count -= process->has_ended;
	map_free(&process->blocks);
	free(process);
}

static void forget_processes(struct heap_blocks *heap, bool only_ended)
{
	AUTO(vector_free) VECTOR(pid_t) pids = { 0 };

	map_each(slot, &heap->processes) {
		if (!only_ended || ((struct heap_process *)slot->value)->has_ended)
			vector_push(&pids, (pid_t)slot->key);
	}
	vector_each(pid, &pids)
		forget(heap, *pid);
}

static void count(struct heap_total *total, uint64_t size)
{
	total->bytes += size;
	total->count++;
}

void heap_blocks_add(struct heap_blocks *heap, pid_t pid, struct heap_block block)
{
	struct heap_stack *stale = heap_blocks_take(heap, pid, block.address).stack;

	heap->replaced += stale != NULL;
	heap_blocks_release(heap, stale);
	if (heap->block_count == MAX_HEAP_BLOCKS && heap->ended_count)
		forget_processes(heap, true);
	if (heap->block_count == MAX_HEAP_BLOCKS || block.size >> SIZE_BITS) {
		count(&heap->untracked, block.size);
	} else {
		struct heap_process *process =
			map_get(&heap->processes, pid) ?: NEW(struct heap_process);

		map_put(&heap->processes, pid, process);
		map_put(&process->blocks, block.address,
			(void *)((uint64_t)block.stack->index << SIZE_BITS | block.size));
		heap->block_count++;
		count(&block.stack->total, block.size);
	}
	heap_blocks_release(heap, block.stack);
}

/* Otherwise each process would keep the memory of its largest heap. */
static void shrink(struct map *map)
{
	if (map->capacity < MIN_SHRUNK_SLOTS || map->count > map->capacity / 8)
		return;

	AUTO(map_free) struct map old = *map;

	*map = (struct map){ 0 };
	map_each(slot, &old)
		map_put(map, slot->key, slot->value);
}

struct heap_block heap_blocks_take(struct heap_blocks *heap, pid_t pid, uint64_t address)
{
	struct heap_process *process = map_get(&heap->processes, pid);
	const void *packed = process ? map_take(&process->blocks, address) : NULL;

	if (!packed)
		return (struct heap_block){ 0 };
	heap->block_count--;
	shrink(&process->blocks);
	return uncount(heap, address, packed);
}

void heap_blocks_end_leader(struct heap_blocks *heap, pid_t pid)
{
	struct heap_process *process = map_get(&heap->processes, pid);

	if (!process || process->has_ended)
		return;
	process->has_ended = true;
	heap->ended_count++;
	if (!process->blocks.count)
		forget(heap, pid);
}

void heap_blocks_see_leader(struct heap_blocks *heap, pid_t pid)
{
	const struct heap_process *process =
		heap->ended_count ? map_get(&heap->processes, pid) : NULL;

	if (process && process->has_ended)
		forget(heap, pid);
}

void heap_blocks_exec(struct heap_blocks *heap, pid_t pid)
{
	heap_blocks_see_leader(heap, pid);

	struct heap_process *process = map_get(&heap->processes, pid);

	if (!process)
		return;
	map_each(slot, &process->blocks)
		heap_blocks_release(heap, uncount(heap, slot->key, slot->value).stack);
	forget(heap, pid);
}

void heap_blocks_free(struct heap_blocks *heap)
{
	forget_processes(heap, false);
	vector_each(stack, &heap->stacks)
		free(*stack);
	vector_free(&heap->stacks);
	vector_free(&heap->spare_indexes);
	map_free(&heap->processes);
	map_free(&heap->stacks_by_hash);
}
