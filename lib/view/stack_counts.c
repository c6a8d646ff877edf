// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/stack_counts.h"

#include "base/text.h"
#include "view/flame.h"

struct stack_counts {
	struct sink sink;
	struct sink *next;
	struct buffer *out;
	bool counts_all_stacks;
	bool has_other_output;
	struct flame_names names;
	struct flame *samples;
	struct flame *stacks;
};

struct stack_text {
	uint64_t count;
	struct buffer lines;
};

static int compare_texts(const void *left, const void *right)
{
	const struct stack_text *a = left, *b = right;

	return ORDER(b->count, a->count) ?: strcmp(a->lines.bytes, b->lines.bytes);
}

static struct stack_text stack_text_of(const flame_path *path)
{
	struct stack_text text = { .count = (*vector_last(path))->weight };

	for (size_t i = path->count; i--;)
		buffer_format(&text.lines, "    %s\n", path->items[i]->name);
	buffer_string(&text.lines);
	return text;
}

static void write_tree(struct stack_counts *counts, const struct flame *tree, const char *noun)
{
	AUTO(vector_free) VECTOR(struct stack_text) texts = { 0 };
	AUTO(vector_free) flame_path path = { 0 };
	uint64_t total = 0;

	while (flame_next(tree, &path)) {
		vector_push(&texts, stack_text_of(&path));
		total += vector_last(&texts)->count;
	}
	vector_sort(&texts, compare_texts);
	vector_each(text, &texts) {
		buffer_format(counts->out, "%s%ju %s%s, %.1f%%\n%s",
			      counts->has_other_output ? "\n" : "", (uintmax_t)text->count, noun,
			      plural(text->count), 100.0 * (double)text->count / (double)total,
			      text->lines.bytes);
		buffer_free(&text->lines);
		counts->has_other_output = true;
	}
}

static void stack_counts_emit(struct sink *sink, const struct event *event)
{
	struct stack_counts *counts = (struct stack_counts *)sink;

	if (event_is_sample(event)) {
		flame_count_stack(&counts->samples, &counts->names, event);
		return;
	}
	if (event->stack && counts->counts_all_stacks)
		flame_count_stack(&counts->stacks, &counts->names, event);
	counts->has_other_output |= event_has_call(event);
	sink_emit(counts->next, event);
	if (event->type == EVENT_END) {
		write_tree(counts, counts->stacks, "call");
		write_tree(counts, counts->samples, "sample");
	}
}

static void stack_counts_free(struct sink *sink)
{
	struct stack_counts *counts = (struct stack_counts *)sink;

	sink_free(counts->next);
	flame_free(counts->samples);
	flame_free(counts->stacks);
	flame_names_free(&counts->names);
	free(counts);
}

struct sink *stack_counts_new(struct sink *next, struct buffer *out, bool counts_all_stacks)
{
	struct stack_counts *counts = NEW(struct stack_counts);

	*counts = (struct stack_counts){
		.sink = { stack_counts_emit, stack_counts_free },
		.next = next,
		.out = out,
		.counts_all_stacks = counts_all_stacks,
	};
	return &counts->sink;
}
