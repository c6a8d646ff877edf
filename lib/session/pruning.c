// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/pruning.h"

#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/name_list.h"
#include "base/text.h"
#include "binary/symbols.h"
#include "session/arming.h"

enum {
	MOST_HITS_IN_LULL = 20000
};

#define LULL_NS SECOND
#define DEFINING_STEP_NS (20 * MILLISECOND)
#define LONGEST_PAUSE_NS (500 * MILLISECOND)
/* On the perf ring, a child gets new events only once its birth has been read. */
#define SHORTEST_OVERLAP_NS (20 * MILLISECOND)
#define LONGEST_OVERLAP_NS (200 * MILLISECOND)

static void name_function_of(struct name_list *list, const struct site *site)
{
	struct symbol *symbol = symbols_covering(site->binary, site->vaddr);
	struct range extent = { site->vaddr, site->vaddr };

	symbols_extent(site->binary, site->vaddr, &extent);

	AUTO(free)
	char *address =
		string_format("%#" PRIx64 "@%s", extent.start, text_basename(site->binary->path));

	name_list_add(list, (uintptr_t)site->binary + extent.start,
		      symbol ? symbol_name(site->binary, symbol) : address);
}

static void name_places(struct name_list *list, const site_vector *sites)
{
	vector_each(site, sites)
		name_function_of(list, *site);
}

static void explain(const struct pruning *pruning, struct reporter *reporter)
{
	AUTO(name_list_free) struct name_list places = { 0 };
	AUTO(name_list_free) struct name_list exposed = { 0 };

	name_places(&places, &pruning->picked);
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

	name_places(&places, worst);
	report(reporter, REPORT_WARNING,
	       "took out probes in %s, which slowed other callers; "
	       "%s end <tail> until probes at the call sites are in",
	       name_list_end(&places),
	       pruning->withdrawal.importer ? "the most called library functions"
					    : "calls that return through them");
}

static void pick(struct session *session, site_vector *out)
{
	wasted_hits_pick(&session->pruning.waste, &session->plan, &session->probes,
			 session->has_backlog, out);
}

static void take_new_sites(struct session *session, struct pruning *pruning)
{
	const site_vector *sites = &session->plan.sites;

	arming_admit(session, 0);
	for (; session->defined_sites < sites->count; session->defined_sites++) {
		if (!sites->items[session->defined_sites]->is_refused)
			vector_push(&pruning->added, sites->items[session->defined_sites]);
	}
}

static bool enable(struct session *session, struct pruning *pruning, struct error *err)
{
	arming_adopt_followed(session);
	if (!probes_enable(&session->probes, session->ring, err))
		return false;
	pruning->enabled_ns = clock_now_ns();
	return true;
}

/*
 * A long run gets its return sites before anything makes the libraries' exits dear. That waits for
 * a lull, since the kernel can hold up a definition for longer than a busy ring lasts.
 */
static bool ends_lull(const struct session *session, struct pruning *pruning)
{
	uint64_t now_ns = ring_now_ns(session->ring);

	if (now_ns - (pruning->counting_ns ?: session->start_ns) < LULL_NS)
		return false;

	bool is_quiet = !session->has_backlog && pruning->hits <= MOST_HITS_IN_LULL;

	pruning->counting_ns = now_ns;
	pruning->hits = 0;
	return is_quiet;
}

/* The copies of the sites that stay go in first, so that the old events can go at any time. */
static bool watch(struct session *session, struct pruning *pruning, struct error *err)
{
	pick(session, &pruning->picked);
	if (!pruning->picked.count && ends_lull(session, pruning))
		auxiliary_list_library_exits(&session->plan, &pruning->picked);
	if (!pruning->picked.count)
		return true;
	auxiliary_withdraw(&session->plan, &pruning->picked, calls_tail_callers(session->calls),
			   &pruning->withdrawal);
	take_new_sites(session, pruning);
	probes_supersede(&session->probes);
	pruning->waste.is_replacing = true;
	pruning->phase = PRUNING_PLANNING;
	return enable(session, pruning, err);
}

static void plan_some(struct session *session, struct pruning *pruning)
{
	bool is_complete = auxiliary_replace(&session->plan, &pruning->withdrawal);

	take_new_sites(session, pruning);
	if (!is_complete)
		return;
	probes_queue(&session->probes, pruning->added.items, pruning->added.count);
	pruning->phase = PRUNING_DEFINING;
}

static bool define_some(struct session *session, struct pruning *pruning, struct error *err)
{
	AUTO(vector_free) site_vector refused = { 0 };

	if (!probes_write(&session->probes, clock_now_ns() + DEFINING_STEP_NS, err))
		return false;
	if (!probes_are_written(&session->probes))
		return true;
	if (!enable(session, pruning, err))
		return false;
	vector_each(site, &pruning->added) {
		if ((*site)->is_refused)
			vector_push(&refused, *site);
	}
	plan_refuse(&session->plan, &refused, "the kernel refuses one of its instructions");
	pruning->phase = PRUNING_OVERLAPPING;
	return true;
}

static bool has_overlapped(const struct session *session, const struct pruning *pruning)
{
	return clock_now_ns() - pruning->enabled_ns >=
	       (session->has_backlog ? LONGEST_OVERLAP_NS : SHORTEST_OVERLAP_NS);
}

static void turn_old_off(struct session *session, struct pruning *pruning, uint64_t now_ns)
{
	auxiliary_end(&pruning->withdrawal, now_ns);
	calls_expect_switch(session->calls, now_ns);
	probes_disable_superseded(&session->probes, session->ring);
}

/* Thousands of probes take the kernel seconds, which the target is not to spend at a crawl. */
static void cut_short_if_dear(struct session *session, struct pruning *pruning)
{
	AUTO(vector_free) site_vector worst = { 0 };

	if (pruning->are_old_off || !has_overlapped(session, pruning))
		return;
	pick(session, &worst);
	if (!worst.count)
		return;
	turn_old_off(session, pruning, ring_now_ns(session->ring));
	pruning->are_old_off = true;
	explain_gap(pruning, &worst, session->reporter);
}

static void finish(struct session *session, struct pruning *pruning)
{
	uint64_t now_ns = ring_now_ns(session->ring);

	auxiliary_begin(&pruning->withdrawal, now_ns);
	if (!pruning->are_old_off)
		turn_old_off(session, pruning, now_ns);
	explain(pruning, session->reporter);
	pruning->waste.has_lost_results |= pruning->withdrawal.exposed.count > 0;
	pruning->waste.is_replacing = pruning->are_old_off = false;
	pruning_free(pruning);
	pruning->phase = PRUNING_WATCHING;
}

/* Reading comes first while it is behind, or events would be lost; but not for ever. */
static bool takes_turn(const struct session *session, struct pruning *pruning)
{
	uint64_t now_ns = clock_now_ns();

	if (session->has_backlog && !output_is_full(&session->output) &&
	    now_ns - pruning->turn_ns < LONGEST_PAUSE_NS)
		return false;
	pruning->turn_ns = now_ns;
	return true;
}

static bool advance(struct session *session, struct pruning *pruning, struct error *err)
{
	if (pruning->phase == PRUNING_WATCHING && !watch(session, pruning, err))
		return false;
	if (pruning_is_busy(pruning)) {
		cut_short_if_dear(session, pruning);
		if (!takes_turn(session, pruning))
			return true;
	}
	if (pruning->phase == PRUNING_PLANNING)
		plan_some(session, pruning);
	if (pruning->phase == PRUNING_DEFINING && !define_some(session, pruning, err))
		return false;
	if (pruning->phase == PRUNING_OVERLAPPING && has_overlapped(session, pruning))
		finish(session, pruning);
	return true;
}

void pruning_count(struct pruning *pruning, const struct record *record, bool is_wanted)
{
	pruning->hits++;
	wasted_hits_count(&pruning->waste, record, is_wanted);
}

void pruning_step(struct session *session)
{
	struct pruning *pruning = &session->pruning;
	struct error err;

	if (advance(session, pruning, &err))
		return;
	if (err.code != ECANCELED)
		report(session->reporter, REPORT_WARNING,
		       "probes that fire for other callers too cannot be replaced: %s", err.text);
	pruning->phase = PRUNING_FAILED;
}

void pruning_free(struct pruning *pruning)
{
	wasted_hits_forget(&pruning->waste);
	vector_free(&pruning->picked);
	vector_free(&pruning->added);
	withdrawal_free(&pruning->withdrawal);
}
