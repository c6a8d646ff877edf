// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/stack_counts.h"

#include "base/text.h"
#include "trace/thread_stack.h"
#include "view/profile_table.h"
#include "view/text_value.h"

struct stack_text {
	uint64_t count;
	uint64_t time_ns;
	struct buffer lines;
};

static int compare_texts(const void *left, const void *right)
{
	const struct stack_text *a = left, *b = right;

	return ORDER(b->count, a->count) ?: strcmp(a->lines.bytes, b->lines.bytes);
}

static struct stack_text stack_text_of(const flame_path *path)
{
	const struct flame *end = *vector_last(path);
	struct stack_text text = { .count = end->weight, .time_ns = end->time_ns };

	for (size_t i = path->count; i--;)
		buffer_format(&text.lines, "    %s\n", path->items[i]->name);
	buffer_string(&text.lines);
	return text;
}

static void write_tree(struct buffer *out, const struct flame *tree, const char *noun,
		       bool follows_text)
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
		buffer_format(out, "%s%ju %s%s, %.1f%%", follows_text ? "\n" : "",
			      (uintmax_t)text->count, noun, plural(text->count),
			      100.0 * (double)text->count / (double)total);
		if (text->time_ns) {
			buffer_text(out, ", ");
			text_add_duration(out, text->time_ns, 0);
		}
		buffer_format(out, "\n%s", text->lines.bytes);
		buffer_free(&text->lines);
		follows_text = true;
	}
}

void stack_counts_add(struct stack_counts *counts, const struct event *event,
		      const struct backtrace *stack)
{
	struct flame **tree = event_is_sample(event) ? &counts->samples : &counts->stacks;
	struct flame *node = flame_of_stack(tree, &counts->names, event, stack);

	node->weight++;
	if (counts->is_terminal && event->type == EVENT_EXIT && event_has_duration(event))
		node->time_ns += event->time_ns - event->call->start_ns;
}

void stack_counts_write(struct buffer *out, const struct stack_counts *counts, bool follows_text)
{
	write_tree(out, counts->stacks, "call", follows_text);
	follows_text |= counts->stacks != NULL;
	if (counts->is_terminal && counts->samples) {
		buffer_text(out, follows_text ? "\n" : "");
		profile_table_write(out, counts->samples);
		follows_text = true;
	}
	write_tree(out, counts->samples, "sample", follows_text);
}

void stack_counts_clear(struct stack_counts *counts)
{
	flame_free(TAKE(counts->samples));
	flame_free(TAKE(counts->stacks));
}

void stack_counts_free(struct stack_counts *counts)
{
	stack_counts_clear(counts);
	flame_names_free(&counts->names);
}

struct sample_counts {
	struct sink sink;
	struct sink *next;
	struct buffer *out;
	bool has_other_output;
	struct stack_counts counts;
};

static __attribute__((noinline)) void on_any_event(struct sink *sink, const struct event *event)
{
	struct sample_counts *stage = (struct sample_counts *)sink;

	if (event_is_sample(event) && !event_is_thread_stack(event))
		return stack_counts_add(&stage->counts, event, event->stack);
	stage->has_other_output |= event_has_call(event);
	sink_emit(stage->next, event);
	if (event->type == EVENT_END || event->type == EVENT_REPORT) {
		stack_counts_write(stage->out, &stage->counts, stage->has_other_output);
		stage->has_other_output |= stage->counts.samples != NULL;
	}
}

static void sample_counts_emit(struct sink *sink, const struct event *event)
{
	struct sample_counts *stage = (struct sample_counts *)sink;

	if (event->type != EVENT_ENTER && event->type != EVENT_EXIT)
		return on_any_event(sink, event);
	stage->has_other_output = true;
	sink_emit(stage->next, event);
}

static void sample_counts_free(struct sink *sink)
{
	struct sample_counts *stage = (struct sample_counts *)sink;

	sink_free(stage->next);
	stack_counts_free(&stage->counts);
	free(stage);
}

struct sink *sample_counts_new(struct sink *next, struct buffer *out, bool is_terminal)
{
	struct sample_counts *stage = NEW(struct sample_counts);

	*stage = (struct sample_counts){
		.sink = { sample_counts_emit, sample_counts_free },
		.next = next,
		.out = out,
		.counts = { .is_terminal = is_terminal },
	};
	return &stage->sink;
}
