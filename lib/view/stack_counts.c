// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/stack_counts.h"

#include "base/text.h"
#include "view/flame.h"

struct counted {
	struct sink sink;
	struct sink *next;
	struct buffer *out;
	bool counts_all_stacks;
	bool has_other_output;
	struct flame_names names;
	struct flame *samples;
	struct flame *stacks;
};

struct block {
	uint64_t count;
	struct buffer lines;
};

static int compare_blocks(const void *left, const void *right)
{
	const struct block *a = left, *b = right;

	return ORDER(b->count, a->count) ?: strcmp(a->lines.bytes, b->lines.bytes);
}

static struct block block_of(const flame_path *path)
{
	struct block block = { .count = (*vector_last(path))->weight };

	for (size_t i = path->count; i--;)
		buffer_format(&block.lines, "    %s\n", path->items[i]->name);
	buffer_string(&block.lines);
	return block;
}

static void write_tree(struct counted *counted, const struct flame *tree, const char *noun)
{
	AUTO(vector_free) VECTOR(struct block) blocks = { 0 };
	AUTO(vector_free) flame_path path = { 0 };
	uint64_t total = 0;

	while (flame_next(tree, &path)) {
		vector_push(&blocks, block_of(&path));
		total += vector_last(&blocks)->count;
	}
	vector_sort(&blocks, compare_blocks);
	vector_each(block, &blocks) {
		buffer_format(counted->out, "%s%ju %s%s, %.1f%%\n%s",
			      counted->has_other_output ? "\n" : "", (uintmax_t)block->count, noun,
			      plural(block->count), 100.0 * (double)block->count / (double)total,
			      block->lines.bytes);
		buffer_free(&block->lines);
		counted->has_other_output = true;
	}
}

static void counted_emit(struct sink *sink, const struct event *event)
{
	struct counted *counted = (struct counted *)sink;

	if (event_is_sample(event)) {
		flame_count_stack(&counted->samples, &counted->names, event);
		return;
	}
	if (event->stack && counted->counts_all_stacks)
		flame_count_stack(&counted->stacks, &counted->names, event);
	counted->has_other_output |= event_has_call(event);
	sink_emit(counted->next, event);
	if (event->type == EVENT_END) {
		write_tree(counted, counted->stacks, "call");
		write_tree(counted, counted->samples, "sample");
	}
}

static void counted_free(struct sink *sink)
{
	struct counted *counted = (struct counted *)sink;

	sink_free(counted->next);
	flame_free(counted->samples);
	flame_free(counted->stacks);
	flame_names_free(&counted->names);
	free(counted);
}

struct sink *stack_counts_new(struct sink *next, struct buffer *out, bool counts_all_stacks)
{
	struct counted *counted = NEW(struct counted);

	*counted = (struct counted){
		.sink = { counted_emit, counted_free },
		.next = next,
		.out = out,
		.counts_all_stacks = counts_all_stacks,
	};
	return &counted->sink;
}
