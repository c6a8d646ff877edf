// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/uprobe.h"

#include "base/text.h"
#include "engine/uprobe/cleanup.h"
#include "engine/uprobe/planting.h"
#include "engine/uprobe/tracefs_io.h"
#include "engine/uprobe/tracing_features.h"
#include "engine/uprobe/uprobe_capabilities.h"
#include "engine/uprobe/uprobe_state.h"
#include "engine/uprobe/uretprobe_check.h"

/* A record is stamped a moment before it can be read. */
#define SETTLING_NS MILLISECOND

static bool uprobe_check(struct engine *engine, struct error *err)
{
	struct uprobe_engine *uprobe = uprobe_of(engine);

	if (!tracefs_io_require(err) || !tracing_features_check(err))
		return false;
	vector_each(pattern, &uprobe->own->kernel_events) {
		if (!tracepoints_add(&uprobe->tracepoints, *pattern, err))
			return false;
	}
	engine->kernel_event_count = uprobe->tracepoints.by_type.count;
	return true;
}

static bool uprobe_reserve(struct engine *engine, struct error *err)
{
	struct uprobe_engine *uprobe = uprobe_of(engine);
	struct reporter *reporter = engine->options.reporter;
	size_t removed;

	if (!cleanup_dead_runs(&removed, err))
		report(reporter, REPORT_WARNING, "%s", err->text);
	if (removed)
		report(reporter, REPORT_DETAIL, "removed what %zu dead run%s left behind", removed,
		       plural(removed));
	if (!instance_open(&uprobe->instance, err))
		return false;
	uprobe->probes.instance = uprobe->instance;
	uprobe->probes.could_jump = engine->options.plan->options.could_jump;
	return true;
}

static struct hazards uprobe_find_hazards(const struct engine *engine, bool awaits_files)
{
	struct hazards hazards =
		uretprobe_check(&engine->options, uprobe_of(engine)->own->profile_hz);

	if (engine->options.has_command && awaits_files)
		hazards.uretprobe =
			"a pattern waits, and ptrace would stop at a uretprobe's system call";
	/* From Linux 6.13 an event has the return only of a call whose entry it saw. */
	if (engine->options.max_overhead_ppm)
		hazards.uretprobe = "with --max-overhead, a probe may be replaced during a call";
	return hazards;
}

static void uprobe_describe(const struct engine *engine, const site_vector *sites,
			    struct buffer *out)
{
	(void)engine;
	probes_describe(sites->items, sites->count, out);
}

static void uprobe_screen(struct engine *engine, size_t first, pid_t pid)
{
	site_watch_screen(&uprobe_of(engine)->site_watch, first, pid);
}

static uint64_t uprobe_refill(struct engine *engine)
{
	struct uprobe_engine *uprobe = uprobe_of(engine);
	uint64_t now_ns = engine_now_ns(engine);

	if (!uprobe->has_stopped)
		ring_update_cpus(uprobe->ring);
	merge_refill(&uprobe->ring->merge);
	return now_ns - SETTLING_NS;
}

static struct record *uprobe_next(struct engine *engine, uint64_t until_ns)
{
	struct uprobe_engine *uprobe = uprobe_of(engine);
	struct record *record = ring_next(uprobe->ring, until_ns);

	if (!record)
		return NULL;
	site_watch_note(&uprobe->site_watch, record);
	if (record->kind == RECORD_END)
		tracepoints_note_end(&uprobe->tracepoints, engine->options.reporter);
	return record;
}

static void uprobe_caught_up(struct engine *engine, uint64_t read_ns)
{
	struct uprobe_engine *uprobe = uprobe_of(engine);

	if (uprobe->ring->ops->tidy)
		uprobe->ring->ops->tidy(uprobe->ring, read_ns);
	reclaim_finish(&uprobe->reclaim, uprobe->ring, read_ns);
}

static bool uprobe_has_threads(struct engine *engine)
{
	struct ring *ring = uprobe_of(engine)->ring;

	return ring->ops->has_threads(ring);
}

static uint64_t uprobe_count_lost(struct engine *engine)
{
	struct ring *ring = uprobe_of(engine)->ring;

	return ring->ops->count_lost(ring);
}

static void uprobe_suspend(struct engine *engine)
{
	struct ring *ring = uprobe_of(engine)->ring;

	ring_suspend(ring);
	engine->suspended_ns = ring->suspended_ns;
}

static bool uprobe_resume(struct engine *engine, struct error *err)
{
	struct ring *ring = uprobe_of(engine)->ring;

	if (ring_can_resume(ring) && !ring_resume(ring, err))
		return false;
	engine->suspended_ns = ring->suspended_ns;
	return true;
}

static void uprobe_stop(struct engine *engine, bool has_failed)
{
	struct uprobe_engine *uprobe = uprobe_of(engine);

	if (!engine->suspended_ns && !has_failed)
		site_watch_check_all(&uprobe->site_watch);
	uprobe->ring->ops->stop(uprobe->ring);
	uprobe->has_stopped = true;
	site_watch_end(&uprobe->site_watch);
}

static bool uprobe_close(struct engine *engine, struct error *err)
{
	struct uprobe_engine *uprobe = uprobe_of(engine);

	engine->may_be_armed = false;
	engine->wake_fd = -1;
	if (uprobe->ring)
		ring_close(TAKE(uprobe->ring));
	return !uprobe->instance || instance_close(TAKE(uprobe->instance), err);
}

static void uprobe_free(struct engine *engine)
{
	struct uprobe_engine *uprobe = uprobe_of(engine);

	site_watch_free(&uprobe->site_watch);
	tracepoints_free(&uprobe->tracepoints);
	probes_free(&uprobe->probes);
	free(uprobe);
}

static const struct engine_ops uprobe_ops = {
	.check = uprobe_check,
	.reserve = uprobe_reserve,
	.find_hazards = uprobe_find_hazards,
	.describe = uprobe_describe,
	.screen = uprobe_screen,
	.prepare = planting_prepare,
	.start = planting_start,
	.add = planting_add,
	.remove_refused = planting_remove_refused,
	.before_load = planting_before_load,
	.after_load = planting_after_load,
	.maintain = planting_maintain,
	.refill = uprobe_refill,
	.next = uprobe_next,
	.caught_up = uprobe_caught_up,
	.has_threads = uprobe_has_threads,
	.count_lost = uprobe_count_lost,
	.suspend = uprobe_suspend,
	.resume = uprobe_resume,
	.stop = uprobe_stop,
	.close = uprobe_close,
	.free = uprobe_free,
};

struct engine *uprobe_engine_new(struct engine_options options, const struct uprobe_options *own)
{
	struct uprobe_engine *uprobe = NEW(struct uprobe_engine);

	uprobe->engine = (struct engine){
		.ops = &uprobe_ops,
		.costs = &planting_cost_ops,
		.pruning = &planting_pruning_ops,
		.capabilities = &uprobe_capabilities,
		.options = options,
		.slows_bystanders = own->ring == RING_FTRACE,
		.wake_fd = -1,
	};
	uprobe->own = own;
	uprobe->probes.reporter = options.reporter;
	uprobe->site_watch.engine = &uprobe->engine;
	return &uprobe->engine;
}
