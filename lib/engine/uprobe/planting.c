// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/planting.h"

#include "base/text.h"
#include "engine/uprobe/compaction.h"
#include "engine/uprobe/ftrace.h"
#include "engine/uprobe/hit_counts.h"
#include "engine/uprobe/perf.h"
#include "engine/uprobe/ring_choice.h"
#include "engine/uprobe/tracing_features.h"
#include "engine/uprobe/uprobe_state.h"
#include "process/attach.h"

static void adopt(struct uprobe_engine *uprobe, pid_t pid, enum missing_events missing)
{
	struct ring *ring = uprobe->ring;
	struct error err;

	if (ring->ops->adopt && !ring->ops->adopt(ring, pid, missing, &err))
		report(uprobe->probes.reporter, REPORT_WARNING,
		       "process %d is not traced in full: %s", pid, err.text);
}

/* Before an event is turned on, since the ring may not have read of their births yet. */
static void adopt_followed(struct uprobe_engine *uprobe)
{
	AUTO(vector_free) pid_vector processes = { 0 };

	follow_list_processes(uprobe->engine.options.target, &processes);
	vector_each(pid, &processes)
		adopt(uprobe, *pid, MISSING_NONE);
}

static void hand_back_refused(struct uprobe_engine *uprobe)
{
	engine_refuse(&uprobe->engine.options, &uprobe->probes.refused, 0,
		      "the kernel refuses one of its instructions");
	uprobe->probes.refused.count = 0;
}

static bool define(struct uprobe_engine *uprobe, const site_vector *sites, struct error *err)
{
	return !sites->count || probes_define(&uprobe->probes, sites->items, sites->count, err);
}

static bool enable(struct uprobe_engine *uprobe, struct error *err)
{
	if (!probes_enable(&uprobe->probes, uprobe->ring, err))
		return false;
	hand_back_refused(uprobe);
	return true;
}

static bool open_ring(struct uprobe_engine *uprobe, struct engine_outlook outlook,
		      struct error *err)
{
	struct engine *engine = &uprobe->engine;
	struct ring_options options = {
		.probes = &uprobe->probes,
		.tracepoints = &uprobe->tracepoints,
		.buffer_size = engine->options.buffer_size,
		.follows_children =
			!engine->options.ignores_children || engine->options.is_system_wide,
		.wants_stacks = engine->options.wants_stacks,
		.wants_comm = engine->options.wants_comm,
		.wants_switches = engine->options.wants_switches,
		.wants_mappings = outlook.awaits_files,
		.profile_hz = uprobe->own->profile_hz,
	};
	bool is_perf;

	if (!ring_choose(engine, uprobe->own, outlook, &is_perf, err) ||
	    !(is_perf ? perf_open : ftrace_open)(options, &uprobe->ring, err))
		return false;
	engine->may_be_armed = true;
	engine->slows_bystanders = !is_perf;
	engine->wake_fd = uprobe->ring->wake_fd;
	engine->clock_offset_ns = uprobe->ring->clock_offset_ns;
	return true;
}

static bool follow_roots(const struct engine_options *options, struct ring *ring, struct error *err)
{
	if (options->is_system_wide)
		return ring->ops->follow(ring, EVERY_PROCESS, err);
	attach_newcomers(options->target);
	vector_each(root, &options->target->roots) {
		if (!ring->ops->follow(ring, root->pid, err))
			return false;
	}
	return true;
}

static bool explain_failure(const struct uprobe_engine *uprobe, struct error *err)
{
	if (uprobe->own->ring != RING_FTRACE)
		tracing_features_explain_perf(uprobe->engine.options.ignores_children, err);
	return false;
}

static void measure_hits(struct uprobe_engine *uprobe)
{
	struct reporter *reporter = uprobe->probes.reporter;
	struct hit_costs *costs = &uprobe->hit_costs;
	struct error err;

	if (hit_costs_measure(costs, &err))
		report(reporter, REPORT_DETAIL,
		       "a hit takes %ju ns, or %ju ns if it is single-stepped",
		       (uintmax_t)costs->emulated_ns, (uintmax_t)costs->stepped_ns);
	else
		report(reporter, REPORT_WARNING,
		       "--max-overhead goes by the usual cost of a probe, as this machine's cannot be measured: %s",
		       err.text);
}

/* The events are defined before the threads are listed, or an old kernel does not filter them. */
bool planting_prepare(struct engine *engine, const site_vector *sites,
		      struct engine_outlook outlook, struct error *err)
{
	struct uprobe_engine *uprobe = uprobe_of(engine);

	if (engine->options.max_overhead_ppm)
		measure_hits(uprobe);
	engine->copier = site_watch_find_copier(&uprobe->site_watch);
	return (define(uprobe, sites, err) && open_ring(uprobe, outlook, err) &&
		follow_roots(&engine->options, uprobe->ring, err)) ||
	       explain_failure(uprobe, err);
}

static void report_probes(const struct uprobe_engine *uprobe)
{
	const site_vector *sites = &uprobe->engine.options.plan->sites;
	size_t events = uprobe->probes.events.count, stepped = 0;

	vector_each(site, sites)
		stepped += (*site)->hit_ns > uprobe->engine.capabilities->min_hit_ns;
	report(uprobe->probes.reporter, REPORT_DETAIL,
	       "%zu probe%s, %zu of them single-stepped, in %zu event%s of %s", sites->count,
	       plural(sites->count), stepped, events, plural(events), uprobe->instance->name);
}

bool planting_start(struct engine *engine, struct error *err)
{
	struct uprobe_engine *uprobe = uprobe_of(engine);

	if (!enable(uprobe, err))
		return explain_failure(uprobe, err);
	engine->start_ns = engine_now_ns(engine);
	if (!uprobe->ring->ops->start(uprobe->ring, err))
		return explain_failure(uprobe, err);
	reclaim_begin(&uprobe->reclaim, &uprobe->probes, &engine->options.files->cache);
	report_probes(uprobe);
	return true;
}

bool planting_add(struct engine *engine, const site_vector *sites, pid_t pid, struct error *err)
{
	struct uprobe_engine *uprobe = uprobe_of(engine);

	adopt_followed(uprobe);
	if (pid)
		adopt(uprobe, pid, MISSING_NONE);
	return define(uprobe, sites, err) && enable(uprobe, err);
}

void planting_remove_refused(struct engine *engine)
{
	struct uprobe_engine *uprobe = uprobe_of(engine);
	struct error err;

	uprobe->site_watch.has_refused = false;
	adopt_followed(uprobe);
	if (!compaction_remove_refused(&uprobe->probes, uprobe->ring, &err))
		report(engine->options.reporter, REPORT_WARNING, "%s", err.text);
	hand_back_refused(uprobe);
}

bool planting_before_load(struct engine *engine, const struct follow_event *event)
{
	if (event->kind == FOLLOW_BIRTH)
		adopt(uprobe_of(engine), event->pid, MISSING_LATE);
	else if (event->kind == FOLLOW_EXEC && proc_is_privileged(event->pid))
		adopt(uprobe_of(engine), event->pid, MISSING_ALL);
	return true;
}

void planting_after_load(struct engine *engine, const struct follow_event *event)
{
	struct site_watch *watch = &uprobe_of(engine)->site_watch;

	if (event->kind != FOLLOW_CODE || engine->suspended_ns)
		return;
	site_watch_check(watch, event->pid);
	if (watch->has_refused)
		planting_remove_refused(engine);
}

void planting_maintain(struct engine *engine, struct map *deleted)
{
	struct uprobe_engine *uprobe = uprobe_of(engine);

	if (reclaim_is_due(&uprobe->reclaim)) {
		adopt_followed(uprobe);
		reclaim_run(&uprobe->reclaim, uprobe->ring, deleted);
		hand_back_refused(uprobe);
	}
	site_watch_step(&uprobe->site_watch);
	if (uprobe->site_watch.has_refused)
		planting_remove_refused(engine);
}

static bool has_auxiliaries(const struct engine *engine)
{
	vector_each(event, &uprobe_of(engine)->probes.events) {
		if ((*event)->group.shape.is_auxiliary && !(*event)->is_superseded)
			return true;
	}
	return false;
}

static bool drops_entries(const struct engine *engine)
{
	vector_each(event, &uprobe_of(engine)->probes.events) {
		if ((*event)->filter && (*event)->group.shape.side == SIDE_NONE)
			return true;
	}
	return false;
}

static bool count_hits(const struct engine *engine, hit_count_vector *out)
{
	return hit_counts_read(&uprobe_of(engine)->probes, out);
}

static uint64_t cost_of_hit(const struct engine *engine, const struct site *site)
{
	return hit_cost_ns(&uprobe_of(engine)->hit_costs, site);
}

/* Only a whole event can be turned off, so copies of the sites that stay go in first. */
static bool prepare_removal(struct engine *engine, struct error *err)
{
	struct uprobe_engine *uprobe = uprobe_of(engine);

	probes_supersede(&uprobe->probes);
	adopt_followed(uprobe);
	return enable(uprobe, err);
}

static void remove_withdrawn(struct engine *engine)
{
	struct uprobe_engine *uprobe = uprobe_of(engine);

	probes_disable_superseded(&uprobe->probes, uprobe->ring);
}

static void queue(struct engine *engine, const site_vector *sites)
{
	AUTO(vector_free) site_vector wanted = { 0 };

	vector_each(site, sites) {
		if (!(*site)->is_refused)
			vector_push(&wanted, *site);
	}
	probes_queue(&uprobe_of(engine)->probes, wanted.items, wanted.count);
}

/* A thread that lacked a copy would lose its calls, and nothing would say so. */
static bool enable_copies(struct uprobe_engine *uprobe, struct error *err)
{
	struct ring *ring = uprobe->ring;

	if (!ring->ops->take_census)
		return enable(uprobe, err);
	ring->ops->take_census(ring);
	return enable(uprobe, err) && ring->ops->reach_newcomers(ring, err);
}

static bool add_queued(struct engine *engine, uint64_t deadline_ns, bool *is_done,
		       struct error *err)
{
	struct uprobe_engine *uprobe = uprobe_of(engine);

	if (!probes_write(&uprobe->probes, deadline_ns, err))
		return false;
	*is_done = probes_are_written(&uprobe->probes);
	if (!*is_done)
		return true;
	adopt_followed(uprobe);
	return (uprobe->probes.leaving.count ? enable_copies : enable)(uprobe, err);
}

static void queue_copies(struct engine *engine, const struct map *active)
{
	compaction_queue_without_refused(&uprobe_of(engine)->probes, active);
}

static bool remove_copied(struct engine *engine)
{
	struct uprobe_engine *uprobe = uprobe_of(engine);
	bool has_more = compaction_turn_off_one(&uprobe->probes, uprobe->ring);

	/* Each probe that stays defined makes the next definition slower. */
	if (!has_more)
		reclaim_expect_dead(&uprobe->reclaim, uprobe->ring);
	return has_more;
}

const struct cost_ops planting_cost_ops = { count_hits, cost_of_hit };

const struct pruning_ops planting_pruning_ops = {
	.has_auxiliaries = has_auxiliaries,
	.drops_entries = drops_entries,
	.prepare_removal = prepare_removal,
	.remove_withdrawn = remove_withdrawn,
	.queue = queue,
	.add_queued = add_queued,
	.queue_copies = queue_copies,
	.remove_copied = remove_copied,
};
