// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/overhead_cap.h"

#include <errno.h>

#include "session/site_names.h"

#define DEFINING_STEP_NS (40 * MILLISECOND)
#define MAX_PAUSE_NS (40 * MILLISECOND)

enum {
	FULL_LINE = 160
};

static void add_name(struct buffer *line, const struct hot_spot *spot)
{
	uint64_t hundredths = (spot->cost_ppm + 50) / 100;

	buffer_format(line, "%s%s", line->length ? ", " : "", spot->traced->function.name);
	if (hundredths >= 1000)
		buffer_format(line, " (%ju%%)", (uintmax_t)(hundredths + 50) / 100);
	else if (hundredths)
		buffer_format(line, " (%.2f%%)", (double)hundredths / 100);
}

static void name_functions(const hot_spot_vector *picked, struct reporter *reporter)
{
	AUTO(buffer_free) struct buffer line = { 0 };

	vector_each(spot, picked) {
		if (spot->traced)
			add_name(&line, spot);
		if (line.length < FULL_LINE && !(line.length && spot == vector_last(picked)))
			continue;
		report(reporter, REPORT_WARNING, "--max-overhead: gave up %s",
		       buffer_string(&line));
		line.length = 0;
	}
}

static void explain(const struct overhead_cap *cap)
{
	struct reporter *reporter = cap->arming->plan.reporter;
	AUTO(name_list_free) struct name_list places = { 0 };
	AUTO(name_list_free) struct name_list exposed = { 0 };

	name_functions(&cap->picked, reporter);
	site_names_add(&places, &cap->give_up.helpers);
	if (name_list_count(&places))
		report(reporter, REPORT_WARNING,
		       "--max-overhead: took out probes in %s, which helped to see other calls end",
		       name_list_end(&places));
	vector_each(traced, &cap->give_up.withdrawal.exposed)
		name_list_add(&exposed, (uintptr_t)*traced, (*traced)->function.name);
	if (name_list_count(&exposed))
		report(reporter, REPORT_WARNING,
		       "--max-overhead: calls of %s that return through that code may now end <tail>",
		       name_list_end(&exposed));
}

static void begin(struct overhead_cap *cap)
{
	struct arming *arming = cap->arming;
	struct engine *engine = arming->engine;
	AUTO(vector_free) site_vector added = { 0 };

	vector_each(spot, &cap->picked) {
		if (spot->traced)
			vector_push(&cap->give_up.functions, spot->traced);
		else
			vector_push(&cap->give_up.helpers, spot->site);
	}
	give_up_begin(&cap->give_up, &arming->plan, calls_tail_callers(cap->calls));
	arming_take_new(arming, 0, &added);
	plan_seal(&arming->plan, &added);
	engine->pruning->queue_copies(engine);
	engine->pruning->queue(engine, &added);
	cap->phase = CAP_DEFINING;
}

static bool define_some(struct overhead_cap *cap, struct error *err)
{
	struct engine *engine = cap->arming->engine;
	bool is_done;

	if (!engine->pruning->add_queued(engine, clock_now_ns() + DEFINING_STEP_NS, &is_done, err))
		return false;
	if (!is_done)
		return true;

	uint64_t now_ns = engine_now_ns(engine);

	give_up_complete(&cap->give_up, now_ns);
	calls_expect_given_up(cap->calls, &cap->give_up.functions, now_ns);
	cap->phase = CAP_REMOVING;
	return true;
}

/* The message comes last, since stderr may be as stalled as the output. */
void overhead_cap_end(struct overhead_cap *cap)
{
	if (cap->phase == CAP_REMOVING)
		explain(cap);
	overhead_cap_free(cap);
	cap->phase = CAP_WATCHING;
}

static bool advance(struct overhead_cap *cap, struct error *err)
{
	struct engine *engine = cap->arming->engine;

	if (cap->phase == CAP_DEFINING)
		return define_some(cap, err);
	if (cap->phase == CAP_REMOVING) {
		if (!engine->pruning->remove_copied(engine))
			overhead_cap_end(cap);
		return true;
	}
	if (!hot_functions_pick(&cap->hot, engine, engine->options.max_overhead_ppm, &cap->picked,
				err))
		return false;
	if (cap->picked.count)
		begin(cap);
	return true;
}

bool overhead_cap_step(struct overhead_cap *cap, bool can_catch_up, struct error *err)
{
	/* Reading comes first while it is behind, or events would be lost; but not for long. */
	if (!cap->arming->engine->options.max_overhead_ppm ||
	    (can_catch_up && clock_now_ns() - cap->turn_ns < MAX_PAUSE_NS))
		return true;
	if (!advance(cap, err))
		return err->code == ECANCELED ||
		       fail(err, "cannot keep to --max-overhead: %s", err->text);
	cap->turn_ns = clock_now_ns();
	return true;
}

void overhead_cap_free(struct overhead_cap *cap)
{
	hot_functions_forget(&cap->hot);
	vector_free(&cap->picked);
	give_up_free(&cap->give_up);
}
