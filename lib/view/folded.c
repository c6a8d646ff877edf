// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/folded.h"

#include <sys/param.h>

#include "view/flame.h"
#include "view/rollup.h"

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
};

static void *merge_trees(void *one, void *other)
{
	return flame_merge(one, other);
}

static void on_exit_event(struct folded *folded, const struct event *event)
{
	struct sum sum = rollup_take(&folded->rollup, event);
	struct flame *node = NEW(struct flame);

	node->name = flame_function_name(&folded->names, event->call->function);
	node->children = sum.detail;
	sum.detail = node;
	if (event_has_duration(event)) {
		uint64_t duration_ns = event->time_ns - event->call->start_ns;

		node->weight = duration_ns - MIN(duration_ns, sum.time_ns);
		sum.time_ns = duration_ns;
	} else {
		folded->untimed++;
	}
	rollup_give(&folded->rollup, event->call, sum);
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
static bool sum_deeper(const struct flame *tree, flame_path *path, uint64_t *weight)
{
	const struct flame *deepest = path->items[MAX_DEPTH - 1];

	while (flame_next(tree, path)) {
		if (path->count <= MAX_DEPTH || path->items[MAX_DEPTH - 1] != deepest)
			return true;
		*weight += (*vector_last(path))->weight;
	}
	return false;
}

static void write_tree(struct folded *folded, const struct flame *tree)
{
	AUTO(vector_free) flame_path path = { 0 };
	bool is_cut = false;

	for (bool has_path = flame_next(tree, &path); has_path;) {
		uint64_t weight = (*vector_last(&path))->weight;

		write_path(folded->out, &path);
		is_cut |= path.count > MAX_DEPTH;
		has_path = path.count > MAX_DEPTH ? sum_deeper(tree, &path, &weight)
						  : flame_next(tree, &path);
		buffer_unsigned(folded->out, weight);
		buffer_char(folded->out, '\n');
	}
	if (is_cut)
		tally_warn(folded->tally, "calls more than %d deep are folded into [deeper]",
			   MAX_DEPTH);
}

static void on_end(struct folded *folded)
{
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

static void folded_emit(struct sink *sink, const struct event *event)
{
	struct folded *folded = (struct folded *)sink;

	folded->has_calls |= event_has_call(event);
	if (event_is_sample(event))
		flame_count_stack(&folded->samples, &folded->names, event);
	else if (event->stack)
		flame_count_stack(&folded->stacks, &folded->names, event);
	else if (event->type == EVENT_EXIT && !folded->samples && !folded->stacks)
		on_exit_event(folded, event);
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
	free(folded);
}

struct sink *folded_new(struct buffer *out, const struct tally *tally)
{
	struct folded *folded = NEW(struct folded);

	*folded = (struct folded){
		.sink = { folded_emit, folded_free },
		.out = out,
		.tally = tally,
		.rollup = { .merge = merge_trees },
	};
	return &folded->sink;
}
