// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/pruning.h"

#include <errno.h>

#include "base/clock.h"
#include "session/site_names.h"

enum {
	MAX_HITS_IN_LULL = 20000
};

#define LULL_NS SECOND
#define DEFINING_STEP_NS (20 * MILLISECOND)
#define MAX_PAUSE_NS (500 * MILLISECOND)
/* On the perf ring, a child gets new events only once its birth has been read. */
#define MIN_OVERLAP_NS (20 * MILLISECOND)
#define MAX_OVERLAP_NS (200 * MILLISECOND)

static void explain(const struct pruning *pruning, struct reporter *reporter)
{
	AUTO(name_list_free) struct name_list places = { 0 };
	AUTO(name_list_free) struct name_list exposed = { 0 };

	site_names_add(&places, &pruning->picked);
	vector_each(traced, &pruning->withdrawal.exposed)
		name_list_add(&exposed, (uintptr_t)*traced, (*traced)->function.name);
	if (name_list_count(&exposed))
		report(reporter, REPORT_WARNING,
		       "gave up probes in %s, which fired mostly for other callers; "
		       "calls of %s that return through them may now end <tail>",
		       name_list_end(&places), name_list_end(&exposed));
	else
		report(reporter, pruning->are_old_off ? REPORT_STATUS : REPORT_DETAIL,
		       "moved probes from %s to the call sites", name_list_end(&places));
}

static void explain_gap(const struct pruning *pruning, const site_vector *worst,
			struct reporter *reporter)
{
	AUTO(name_list_free) struct name_list places = { 0 };

	site_names_add(&places, worst);
	report(reporter, REPORT_WARNING,
	       "took out probes in %s, which slowed other callers; "
	       "%s end <tail> until probes at the call sites are in",
	       name_list_end(&places),
	       pruning->withdrawal.importer ? "the most called library functions"
					    : "calls that return through them");
}

static void pick(struct pruning *pruning, site_vector *out)
{
	wasted_hits_pick(&pruning->wasted, pruning->arming->engine, pruning->has_backlog, out);
}

/*
 * A long run gets its return sites before anything makes the libraries' exits expensive. That waits
 * for a lull, since the kernel can hold up a definition for longer than a busy ring lasts.
 */
static bool ends_lull(struct pruning *pruning)
{
	uint64_t now_ns = engine_now_ns(pruning->arming->engine);

	if (now_ns - (pruning->counting_ns ?: pruning->arming->engine->start_ns) < LULL_NS)
		return false;

	bool is_quiet = !pruning->has_backlog && pruning->hits <= MAX_HITS_IN_LULL;

	pruning->counting_ns = now_ns;
	pruning->hits = 0;
	return is_quiet;
}

static bool watch(struct pruning *pruning, struct error *err)
{
	struct engine *engine = pruning->arming->engine;
	struct plan *plan = &pruning->arming->plan;

	pick(pruning, &pruning->picked);
	if (!pruning->picked.count && ends_lull(pruning))
		auxiliary_list_library_exits(plan, &pruning->picked);
	if (!pruning->picked.count)
		return true;
	auxiliary_withdraw(plan, &pruning->picked, calls_tail_callers(pruning->calls),
			   &pruning->withdrawal);
	arming_take_new(pruning->arming, 0, &pruning->added);
	pruning->wasted.is_replacing = true;
	pruning->phase = PRUNING_PLANNING;
	if (!engine->pruning->prepare_removal(engine, err))
		return false;
	pruning->enabled_ns = clock_now_ns();
	return true;
}

static void plan_some(struct pruning *pruning)
{
	struct arming *arming = pruning->arming;
	bool is_complete = auxiliary_replace(&arming->plan, &pruning->withdrawal);

	arming_take_new(arming, 0, &pruning->added);
	if (!is_complete)
		return;
	plan_seal(&arming->plan, &pruning->added);
	arming->engine->pruning->queue(arming->engine, &pruning->added);
	pruning->phase = PRUNING_DEFINING;
}

static bool define_some(struct pruning *pruning, struct error *err)
{
	struct engine *engine = pruning->arming->engine;
	bool is_done;

	if (!engine->pruning->add_queued(engine, clock_now_ns() + DEFINING_STEP_NS, &is_done, err))
		return false;
	if (is_done) {
		pruning->enabled_ns = clock_now_ns();
		pruning->phase = PRUNING_OVERLAPPING;
	}
	return true;
}

static bool has_overlapped(const struct pruning *pruning)
{
	return clock_now_ns() - pruning->enabled_ns >=
	       (pruning->has_backlog ? MAX_OVERLAP_NS : MIN_OVERLAP_NS);
}

static void turn_old_off(struct pruning *pruning, uint64_t now_ns)
{
	auxiliary_end(&pruning->withdrawal, now_ns);
	calls_expect_switch(pruning->calls, now_ns);
	pruning->arming->engine->pruning->remove_withdrawn(pruning->arming->engine);
}

/* Thousands of probes take the kernel seconds, and the target must not crawl meanwhile. */
static void cut_short_if_expensive(struct pruning *pruning)
{
	AUTO(vector_free) site_vector worst = { 0 };

	if (pruning->are_old_off || !has_overlapped(pruning))
		return;
	pick(pruning, &worst);
	if (!worst.count)
		return;
	turn_old_off(pruning, engine_now_ns(pruning->arming->engine));
	pruning->are_old_off = true;
	explain_gap(pruning, &worst, pruning->arming->plan.reporter);
}

static void finish(struct pruning *pruning)
{
	uint64_t now_ns = engine_now_ns(pruning->arming->engine);

	auxiliary_begin(&pruning->withdrawal, now_ns);
	if (!pruning->are_old_off)
		turn_old_off(pruning, now_ns);
	explain(pruning, pruning->arming->plan.reporter);
	pruning->wasted.has_lost_results |= pruning->withdrawal.exposed.count > 0;
	pruning->wasted.is_replacing = pruning->are_old_off = false;
	pruning_free(pruning);
	pruning->phase = PRUNING_WATCHING;
}

/* Reading comes first while it is behind, or events would be lost; but not for ever. */
static bool takes_turn(struct pruning *pruning, bool is_output_full)
{
	uint64_t now_ns = clock_now_ns();

	if (pruning->has_backlog && !is_output_full && now_ns - pruning->turn_ns < MAX_PAUSE_NS)
		return false;
	pruning->turn_ns = now_ns;
	return true;
}

static bool advance(struct pruning *pruning, bool is_output_full, struct error *err)
{
	if (pruning->phase == PRUNING_WATCHING && !watch(pruning, err))
		return false;
	if (pruning_is_busy(pruning)) {
		cut_short_if_expensive(pruning);
		if (!takes_turn(pruning, is_output_full))
			return true;
	}
	if (pruning->phase == PRUNING_PLANNING)
		plan_some(pruning);
	if (pruning->phase == PRUNING_DEFINING && !define_some(pruning, err))
		return false;
	if (pruning->phase == PRUNING_OVERLAPPING && has_overlapped(pruning))
		finish(pruning);
	return true;
}

void pruning_count(struct pruning *pruning, const struct record *record, bool is_wanted)
{
	pruning->hits++;
	wasted_hits_count(&pruning->wasted, record, is_wanted);
}

void pruning_step(struct pruning *pruning, bool has_backlog, bool is_output_full)
{
	struct error err;

	pruning->has_backlog = has_backlog;
	if (!pruning->arming->engine->pruning || advance(pruning, is_output_full, &err))
		return;
	if (err.code != ECANCELED)
		report(pruning->arming->plan.reporter, REPORT_WARNING,
		       "probes that fire for other callers too cannot be replaced: %s", err.text);
	pruning->phase = PRUNING_FAILED;
}

void pruning_free(struct pruning *pruning)
{
	wasted_hits_forget(&pruning->wasted);
	vector_free(&pruning->picked);
	vector_free(&pruning->added);
	withdrawal_free(&pruning->withdrawal);
}
