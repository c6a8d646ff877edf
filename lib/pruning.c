// SPDX-License-Identifier: GPL-2.0-or-later
#include "pruning.h"

#include <errno.h>
#include <inttypes.h>

#include "arming.h"
#include "base/clock.h"
#include "base/name_list.h"
#include "base/text.h"
#include "binary/symbols.h"

#define DEFINING_STEP_NS (50 * MILLISECOND)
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

static void explain(const struct pruning *pruning, struct reporter *reporter)
{
	AUTO(name_list_free) struct name_list places = { 0 };
	AUTO(name_list_free) struct name_list exposed = { 0 };

	vector_each(site, &pruning->picked)
		name_function_of(&places, *site);
	vector_each(traced, &pruning->withdrawal.exposed)
		name_list_add(&exposed, (uintptr_t)*traced, (*traced)->function.name);
	if (name_list_count(&exposed))
		report(reporter, REPORT_WARNING,
		       "gave up probes in %s, which fired mostly for other callers; "
		       "calls of %s that return through them may now end <tail>",
		       name_list_end(&places), name_list_end(&exposed));
	else
		report(reporter, REPORT_DETAIL,
		       "moved probes from %s, where they fired mostly for other callers, to the call sites",
		       name_list_end(&places));
}

static void watch(struct session *session, struct pruning *pruning)
{
	struct plan *plan = &session->plan;

	waste_pick(&pruning->waste, plan, &pruning->picked);
	if (!pruning->picked.count)
		waste_pick_unread(&pruning->waste, plan, &session->probes, session->has_backlog,
				  &pruning->picked);
	if (!pruning->picked.count)
		return;
	auxiliary_withdraw(plan, &pruning->picked, calls_tail_callers(session->calls),
			   &pruning->withdrawal);
	probes_supersede(&session->probes);
	arming_admit(session, 0);
	for (; session->defined_sites < plan->sites.count; session->defined_sites++) {
		if (!plan->sites.items[session->defined_sites]->is_refused)
			vector_push(&pruning->added, plan->sites.items[session->defined_sites]);
	}
	probes_queue(&session->probes, pruning->added.items, pruning->added.count);
	pruning->phase = PRUNING_DEFINING;
}

static bool define(struct session *session, struct pruning *pruning, struct error *err)
{
	AUTO(vector_free) site_vector refused = { 0 };

	if (!probes_write(&session->probes, clock_now_ns() + DEFINING_STEP_NS, err))
		return false;
	if (!probes_are_written(&session->probes))
		return true;
	arming_adopt_followed(session);
	if (!probes_enable(&session->probes, session->ring, err))
		return false;
	vector_each(site, &pruning->added) {
		if ((*site)->is_refused)
			vector_push(&refused, *site);
	}
	plan_refuse(&session->plan, &refused, "the kernel refuses one of its instructions");
	pruning->enabled_ns = clock_now_ns();
	pruning->phase = PRUNING_OVERLAPPING;
	return true;
}

static void finish(struct session *session, struct pruning *pruning)
{
	uint64_t now_ns = ring_now_ns(session->ring);

	auxiliary_switch(&pruning->withdrawal, now_ns);
	calls_expect_switch(session->calls, now_ns);
	probes_disable_superseded(&session->probes, session->ring);
	explain(pruning, session->reporter);
	pruning_free(pruning);
	pruning->phase = PRUNING_WATCHING;
}

void pruning_step(struct session *session)
{
	struct pruning *pruning = &session->pruning;
	struct error err;

	if (pruning->phase == PRUNING_WATCHING)
		watch(session, pruning);
	if (pruning->phase == PRUNING_DEFINING && !define(session, pruning, &err)) {
		if (err.code != ECANCELED)
			report(session->reporter, REPORT_WARNING,
			       "probes that fire mostly for other callers have to stay in: %s",
			       err.text);
		pruning->phase = PRUNING_FAILED;
	}
	if (pruning->phase == PRUNING_OVERLAPPING &&
	    clock_now_ns() - pruning->enabled_ns >=
		    (session->has_backlog ? LONGEST_OVERLAP_NS : SHORTEST_OVERLAP_NS))
		finish(session, pruning);
}

void pruning_free(struct pruning *pruning)
{
	waste_forget(&pruning->waste);
	vector_free(&pruning->picked);
	vector_free(&pruning->added);
	withdrawal_free(&pruning->withdrawal);
}
