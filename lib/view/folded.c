// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/folded.h"

#include "base/text.h"
#include "view/flame.h"
#include "view/open_stacks.h"
#include "view/rollup.h"
#include "view/running_total.h"

/* Each line spells out its path, so a recursion takes the square of its depth. */
enum {
	MAX_DEPTH = 1024
};

struct folded {
	struct sink sink;
	struct buffer *out;
	const struct tally *tally;
	struct flame_names names;
	struct flame *samples;
	struct flame *stacks;
	struct rollup rollup; /* a detail is a tree of self times */
	uint64_t untimed;
	bool has_calls;
	bool is_weighted;
	bool has_stackless_calls;
	struct open_stacks open_stacks;
	uint64_t unweighed; /* calls */
	char *first_refusal;
};

static void *merge_trees(void *one, void *other)
{
	return flame_merge(one, other);
}

static void leave_out(struct folded *folded, char *reason)
{
	if (folded->unweighed++)
		free(reason);
	else
		folded->first_refusal = reason;
}

/* A flame graph has no negative widths. */
static void weigh(struct folded *folded, struct flame *node, const struct event *event)
{
	const struct value *value = event->totals.count ? event->totals.items : NULL;
	struct running_total number = { 0 };

	if (!running_total_add(&number, value))
		return leave_out(folded, running_total_refusal(value));
	if (number.has_overflowed || number.integer > UINT64_MAX)
		return flame_add_weight(node, UINT64_MAX);
	if (number.integer < 0 || number.real < 0)
		return leave_out(folded, string_copy("negative"));
	flame_add_weight(node, (uint64_t)number.integer);
	node->real_weight += number.real;
}

static void add_to_path(struct folded *folded, const struct event *event)
{
	struct finished_call call = finished_call_of(event);
	struct sum sum = rollup_take(&folded->rollup, &call);
	struct flame *node = NEW(struct flame);

	node->name = flame_function_name(&folded->names, event->call->function);
	node->children = sum.detail;
	sum.detail = node;
	if (folded->is_weighted) {
		weigh(folded, node, event);
	} else if (event_has_duration(event)) {
		uint64_t duration_ns = event->time_ns - event->call->start_ns;

		node->weight = duration_ns - MIN(duration_ns, sum.time_ns);
		sum.time_ns = duration_ns;
	} else {
		folded->untimed++;
	}
	rollup_give(&folded->rollup, &call, sum);
}

static void write_path(struct buffer *out, const flame_path *path)
{
	for (size_t i = 0; i < MIN(path->count, MAX_DEPTH); i++) {
		buffer_text(out, i ? ";" : "");
		buffer_text(out, path->items[i]->name);
	}
	buffer_text(out, path->count > MAX_DEPTH ? ";[deeper] " : " ");
}

/* Sums all that is below the deepest level, and moves on past it. False if nothing follows. */
static bool sum_deeper(const struct flame *tree, flame_path *path, struct flame *sum)
{
	const struct flame *deepest = path->items[MAX_DEPTH - 1];

	while (flame_next(tree, path)) {
		if (path->count <= MAX_DEPTH || path->items[MAX_DEPTH - 1] != deepest)
			return true;
		flame_add_weight(sum, (*vector_last(path))->weight);
		sum->real_weight += (*vector_last(path))->real_weight;
	}
	return false;
}

/* False if it is too large to be right. */
static bool write_weight(struct buffer *out, const struct flame *node)
{
	double real = node->real_weight + (double)node->weight;

	if (node->weight == UINT64_MAX || real >= 0x1p65) {
		buffer_unsigned(out, UINT64_MAX);
		return false;
	}
	if (!(node->real_weight > 0)) {
		buffer_unsigned(out, node->weight);
		return true;
	}
	/* flamegraph.pl reads no exponents. */
	buffer_format(out, "%.9f", real);
	while (out->bytes[out->length - 1] == '0')
		out->length--;
	out->length -= out->bytes[out->length - 1] == '.';
	return true;
}

static void write_tree(struct folded *folded, const struct flame *tree)
{
	AUTO(vector_free) flame_path path = { 0 };
	bool is_cut = false, has_overflowed = false;

	for (bool has_path = flame_next(tree, &path); has_path;) {
		struct flame sum = **vector_last(&path);

		write_path(folded->out, &path);
		is_cut |= path.count > MAX_DEPTH;
		has_path = path.count > MAX_DEPTH ? sum_deeper(tree, &path, &sum)
						  : flame_next(tree, &path);
		has_overflowed |= !write_weight(folded->out, &sum);
		buffer_char(folded->out, '\n');
	}
	if (is_cut)
		tally_warn(folded->tally, "calls more than %d deep are folded into [deeper]",
			   MAX_DEPTH);
	if (has_overflowed)
		tally_warn(folded->tally, "some weight overflowed, and is written as %ju",
			   (uintmax_t)UINT64_MAX);
}

static void on_end(struct folded *folded)
{
	if (folded->unweighed)
		tally_warn(folded->tally, "--total leaves out %ju call%s (first: %.200s)",
			   (uintmax_t)folded->unweighed, plural(folded->unweighed),
			   folded->first_refusal);
	if (folded->stacks && folded->has_stackless_calls)
		tally_warn(folded->tally, "--total leaves out the calls that have no stack");
	if (folded->samples && folded->stacks)
		tally_warn(folded->tally, "only the samples are folded, not the stacks of calls");
	if (folded->samples || folded->stacks) {
		write_tree(folded, folded->samples ?: folded->stacks);
		return;
	}

	struct flame *times = rollup_finish(&folded->rollup, folded->tally);

	if (!times && folded->has_calls)
		tally_warn(folded->tally, "nothing to fold: no call has a duration or a stack");
	tally_warn_untimed(folded->tally, folded->untimed, "folded with no time of their own");
	write_tree(folded, times);
	flame_free(times);
}

/* The weight may be known only at the exit. */
static void on_weighted_call(struct folded *folded, const struct event *event)
{
	if (!event_finishes_call(event)) {
		if (event->stack)
			open_stacks_keep(&folded->open_stacks, event);
		return;
	}

	const struct backtrace *stack = open_stacks_take(&folded->open_stacks, event);

	if (stack)
		weigh(folded, flame_of_stack(&folded->stacks, &folded->names, event, stack), event);
	else if (!folded->stacks)
		add_to_path(folded, event);
	folded->has_stackless_calls |= !stack;
}

static void folded_emit(struct sink *sink, const struct event *event)
{
	struct folded *folded = (struct folded *)sink;

	folded->has_calls |= event_has_call(event);
	if (folded->is_weighted && event_has_call(event))
		on_weighted_call(folded, event);
	else if (event_is_sample(event))
		flame_of_stack(&folded->samples, &folded->names, event, event->stack)->weight++;
	else if (event->stack)
		flame_of_stack(&folded->stacks, &folded->names, event, event->stack)->weight++;
	else if (event->type == EVENT_EXIT && !folded->samples && !folded->stacks)
		add_to_path(folded, event);
	else if (event->type == EVENT_END)
		on_end(folded);
}

static void folded_free(struct sink *sink)
{
	struct folded *folded = (struct folded *)sink;

	flame_free(rollup_finish(&folded->rollup, NULL));
	flame_free(folded->samples);
	flame_free(folded->stacks);
	flame_names_free(&folded->names);
	open_stacks_free(&folded->open_stacks);
	free(folded->first_refusal);
	free(folded);
}

struct sink *folded_new(struct buffer *out, bool is_weighted, const struct tally *tally)
{
	struct folded *folded = NEW(struct folded);

	*folded = (struct folded){
		.sink = { folded_emit, folded_free },
		.out = out,
		.tally = tally,
		.is_weighted = is_weighted,
		.rollup = { .merge = merge_trees },
	};
	return &folded->sink;
}
