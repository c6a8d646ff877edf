// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/session.h"

#include <errno.h>
#include <sys/param.h>

#include "session/late_load.h"
#include "session/notices.h"
#include "session/overhead_cap.h"
#include "session/pipeline.h"
#include "session/pruning.h"
#include "session/replaced_files.h"
#include "session/startup.h"

enum {
	IDLE_WAIT_MS = 25,
	WATCHFUL_WAIT_MS = 8,
	RECORDS_PER_STEP = 16384
};

#define RELEASE_PATIENCE_NS SECOND

enum phase {
	PHASE_TRACING,
	PHASE_DRAINING, /* the sites are out, and their last records are being read */
	PHASE_WRITING,	/* the kernel is clean, and the last lines are being written */
	PHASE_WAITING,	/* for the program that utrace started */
	PHASE_OVER,
};

/* Each part points only to those above it. */
struct session {
	const struct config *config;
	struct reporter *reporter;
	struct target target;
	struct search search;
	struct arming arming;
	struct pipeline pipeline;
	struct startup startup;
	struct late_load late_load;
	struct replaced_files replaced_files;
	struct pruning pruning;
	struct overhead_cap cap;

	enum phase phase;
	uint64_t stop_ns;    /* no later record is reported */
	uint64_t report_ns;  /* the summary is wanted once the records are read up to here; or 0 */
	uint64_t release_ns; /* when a suspension stops waiting for threads to finish their calls */
	bool has_backlog;
	bool is_lingering; /* the engine is still to get out of some process */
	bool has_failed;
};

bool session_open(const struct config *config, struct reporter *reporter, struct session **out,
		  struct error *err)
{
	struct session *session = *out = NEW(struct session);
	struct target *target = &session->target;
	struct search *search = &session->search;
	struct arming *arming = &session->arming;

	*session = (struct session){
		.config = config,
		.reporter = reporter,
		.startup = { config, target, search, .arming = arming },
		.late_load = { target, search, arming, reporter,
			       .follows_children = !config->ignores_children },
		.replaced_files = { search, arming, .reporter = reporter },
		.pruning = { .arming = arming },
		.cap = { .arming = arming },
		.stop_ns = UINT64_MAX,
	};
	search_init(search, startup_search_options(config), reporter);
	pipeline_init(&session->pipeline, &arming->plan, target, &search->files,
		      config->engine == ENGINE_UPROBE);
	session->pipeline.overhead.is_off = config->max_overhead_ppm;
	session->pipeline.overhead.needs_all = config->view.wants_leaks;
	return target_init(target, err) && arming_init(arming, config, target, search, err) &&
	       startup_search(&session->startup, err);
}

static bool may_have_calls(const struct arming *arming)
{
	vector_each(traced, &arming->plan.functions) {
		if ((*traced)->has_returns)
			return true;
	}
	return search_is_waiting(arming->search);
}

static bool arm(struct session *session, const site_vector *sites, struct error *err)
{
	crashes_listen(&session->pipeline.crashes);
	if (!arming_prepare(&session->arming, sites, err))
		return false;
	if (config_has_stacks(session->config))
		pipeline_expect_stacks(&session->pipeline, &session->target);
	if (view_shows_comm(&session->config->view))
		thread_names_begin(&session->pipeline.thread_names, &session->target);
	return arming_start(&session->arming, err);
}

static bool start_trace(struct session *session, struct error *err)
{
	const struct config *config = session->config;
	const struct engine *engine = session->arming.engine;
	struct pipeline *pipeline = &session->pipeline;
	AUTO(vector_free) site_vector sites = { 0 };

	if (!config->ignores_children)
		notices_mention_children(config, &session->target, session->reporter);
	replaced_files_begin(&session->replaced_files);
	if (!startup_plan(&session->startup, &sites, err) ||
	    !output_open(&pipeline->output, config->output_path, err) ||
	    !arm(session, &sites, err) || !output_begin(&pipeline->output, err))
		return false;

	uint64_t epoch_ns =
		clock_read_ns(CLOCK_REALTIME) - (engine_now_ns(engine) - engine->start_ns);

	if (config->duration_ns)
		session->stop_ns = engine->start_ns + config->duration_ns;
	notices_announce(config, &session->target, &session->arming, session->reporter);
	pipeline->tally.armed_ns = engine_now_ns(engine) - engine->start_ns;
	pipeline->tally.has_only_points = !may_have_calls(&session->arming);
	pipeline_begin(pipeline, &config->view, engine->start_ns, epoch_ns);
	session->pruning.calls = session->cap.calls = pipeline->calls;
	return late_load_begin(&session->late_load, err);
}

static bool start_listing(struct session *session, struct error *err)
{
	struct output *output = &session->pipeline.output;

	session->phase = PHASE_WRITING;
	return (session->config->mode != MODE_DRY_RUN ||
		startup_plan(&session->startup, NULL, err)) &&
	       output_open(output, session->config->output_path, err) &&
	       startup_list(&session->startup, &output->pending, err) && output_begin(output, err);
}

bool session_start(struct session *session, struct error *err)
{
	if ((session->config->mode == MODE_TRACE ? start_trace : start_listing)(session, err))
		return true;
	skip_counts_report(&session->arming.plan.skip_counts, session->reporter);
	return false;
}

static void report_failure(struct session *session, const struct error *err)
{
	report(session->reporter, REPORT_WARNING, "%s", err->text);
	session->has_failed = true;
}

static void close_engine(struct session *session)
{
	struct engine *engine = session->arming.engine;
	struct error err;

	if (engine && !engine->ops->close(engine, &err))
		report_failure(session, &err);
}

bool session_release_threads(struct session *session)
{
	struct target *target = &session->target;
	bool holds_any = !session->config->launch.argv &&
			 (target->tracees.count || target->unannounced.count);

	if (holds_any && !target->takes_no_more)
		session->release_ns = clock_now_ns() + RELEASE_PATIENCE_NS;
	if (holds_any && clock_now_ns() >= session->release_ns)
		follow_let_go(target, 0);
	target->takes_no_more = holds_any;
	return !holds_any;
}

void session_keep_threads(struct session *session)
{
	session->target.takes_no_more = false;
}

void session_suspend(struct session *session)
{
	session->arming.engine->ops->suspend(session->arming.engine);
}

void session_stop(struct session *session)
{
	const struct engine *engine = session->arming.engine;

	if (session->phase != PHASE_TRACING)
		return;
	session->stop_ns = MIN(session->stop_ns, engine_now_ns(engine));
	notices_suspension(engine->suspended_ns, session->stop_ns, session->reporter);
	arming_stop(&session->arming, session->has_failed);
	overhead_cap_end(&session->cap);
	session->phase = PHASE_DRAINING;
	replaced_files_look(&session->replaced_files);
	session->has_backlog = true;
}

void session_report(struct session *session)
{
	if (session_is_tracing(session))
		session->report_ns = engine_now_ns(session->arming.engine);
}

static void report_if_due(struct session *session, uint64_t until_ns)
{
	if (!session->report_ns || until_ns < session->report_ns)
		return;
	session->report_ns = 0;
	sink_emit(session->pipeline.view,
		  &(struct event){ .type = EVENT_REPORT,
				   .time_ns = until_ns - session->arming.engine->start_ns });
}

static void fail_trace(struct session *session, const struct error *err)
{
	report_failure(session, err);
	session_stop(session);
}

static void resume(struct session *session)
{
	struct engine *engine = session->arming.engine;
	uint64_t suspended_ns = engine->suspended_ns;
	struct error err;

	if (!engine->ops->resume(engine, &err))
		fail_trace(session, &err);
	else if (!engine->suspended_ns)
		notices_suspension(suspended_ns, engine_now_ns(engine), session->reporter);
}

/* Keeps the sites in step with the files that the target loads, and with those on the disk. */
static void watch_files(struct session *session)
{
	struct replaced_files *replaced = &session->replaced_files;
	struct follow_event event;
	struct error err;

	if (session_is_tracing(session) && !replaced_files_check(replaced, &err))
		fail_trace(session, &err);
	late_load_step(&session->late_load, session_is_tracing(session));
	if (session_is_tracing(session) && !session->arming.engine->suspended_ns) {
		replaced_files_step(replaced);
		arming_maintain(&session->arming);
	}
	while (follow_next(&session->target, &event)) {
		if (!session_is_tracing(session))
			continue;
		if (replaced_files_check_now(replaced, &err))
			late_load_receive(&session->late_load, &event);
		else
			fail_trace(session, &err);
	}
}

static void deliver(struct session *session, struct record *record)
{
	bool is_wanted = pipeline_add(&session->pipeline, record);

	if (record->kind != RECORD_HIT) {
		replaced_files_note(&session->replaced_files, record);
		late_load_note(&session->late_load, record);
	} else if (session->arming.engine->pruning) {
		pruning_count(&session->pruning, record, is_wanted);
	}
}

/* Takes the records up to `until_ns` through the stages. False if some are left. */
static bool drain(struct session *session, uint64_t until_ns)
{
	struct engine *engine = session->arming.engine;
	struct pipeline *pipeline = &session->pipeline;

	for (int i = 0; i < RECORDS_PER_STEP && !output_is_full(&pipeline->output); i++) {
		struct record *record = engine->ops->next(engine, until_ns);

		if (!record || pipeline->tally.is_satisfied) {
			pipeline_advance(pipeline, record ? record->time_ns : until_ns);
			return true;
		}
		deliver(session, record);
	}
	pipeline_advance(pipeline, 0);
	return false;
}

/* Takes out the sites that cost too much. */
static void prune(struct session *session)
{
	bool is_output_full = output_is_full(&session->pipeline.output);
	struct error err;

	if (!overhead_cap_step(&session->cap, session->has_backlog && !is_output_full, &err))
		fail_trace(session, &err);
	else if (!overhead_cap_is_busy(&session->cap))
		pruning_step(&session->pruning, session->has_backlog, is_output_full);
}

static void trace(struct session *session)
{
	struct engine *engine = session->arming.engine;
	struct pipeline *pipeline = &session->pipeline;
	bool is_running = session->config->file || target_update(&session->target) ||
			  (!session->config->ignores_children && engine->ops->has_threads(engine));
	uint64_t now_ns = engine_now_ns(engine);
	uint64_t complete_ns = engine->ops->refill(engine);
	uint64_t until_ns = MIN(complete_ns, session->stop_ns);

	session->has_backlog = !drain(session, until_ns);
	if (!session->has_backlog) {
		arming_caught_up(&session->arming, until_ns);
		crashes_report(&pipeline->crashes, pipeline->calls, now_ns, until_ns);
		report_if_due(session, until_ns);
	}
	if (!is_running || now_ns >= session->stop_ns || pipeline->tally.is_satisfied)
		session_stop(session);
	else if (!engine->suspended_ns)
		prune(session);
	else if (!session->has_backlog)
		resume(session);
}

static void finish_trace(struct session *session)
{
	struct engine *engine = session->arming.engine;

	engine->ops->refill(engine);
	session->has_backlog = !drain(session, session->stop_ns);
	if (session->has_backlog)
		return;

	/* What was lost after -n had its calls is no loss. */
	uint64_t lost = session->pipeline.tally.is_satisfied ? 0 : engine->ops->count_lost(engine);

	pipeline_finish(&session->pipeline, session->stop_ns, lost);
	close_engine(session);
	session->phase = PHASE_WRITING;
}

static void finish_output(struct session *session)
{
	struct pipeline *pipeline = &session->pipeline;
	struct error err;

	close_engine(session);
	session->phase = PHASE_WAITING;
	if (output_close(&pipeline->output, &err)) {
		skip_counts_report(&session->arming.plan.skip_counts, session->reporter);
		if (session->config->mode == MODE_TRACE)
			notices_totals(session->config, &session->arming, &pipeline->tally,
				       pipeline->samples);
	} else if (err.code == EPIPE) {
		session->phase = PHASE_OVER;
	} else {
		report_failure(session, &err);
	}
}

static bool is_reading(const struct session *session)
{
	return session->phase == PHASE_TRACING || session->phase == PHASE_DRAINING;
}

static void wait_for_work(struct session *session, int wake_fd)
{
	const struct engine *engine = session->arming.engine;
	struct output *output = &session->pipeline.output;
	bool can_drain = is_reading(session) && !output_is_full(output);
	bool is_idle = session->phase == PHASE_WAITING;
	struct pollfd fds[] = {
		is_idle ? (struct pollfd){ .fd = -1 } : output_poll(output),
		{ .fd = wake_fd, .events = POLLIN },
		{ .fd = session->target.wake_fd, .events = POLLIN },
		{ .fd = can_drain ? engine->wake_fd : -1, .events = POLLIN },
	};
	int wait_ms = late_load_is_watching(&session->late_load) ? WATCHFUL_WAIT_MS : IDLE_WAIT_MS;

	if (can_drain &&
	    (session->has_backlog || engine->suspended_ns || overhead_cap_is_busy(&session->cap) ||
	     (session_is_tracing(session) && pruning_is_busy(&session->pruning))))
		wait_ms = 0;
	poll(fds, COUNT_OF(fds), is_idle && !session->is_lingering ? -1 : wait_ms);
	output_polled(output, fds[0]);
}

void session_step(struct session *session, int wake_fd)
{
	struct output *output = &session->pipeline.output;
	struct engine *engine = session->arming.engine;

	wait_for_work(session, wake_fd);
	watch_files(session);
	if (session->phase == PHASE_TRACING)
		trace(session);
	else
		target_update(&session->target);
	if (session->phase == PHASE_DRAINING)
		finish_trace(session);
	if (!session_is_tracing(session) && engine && engine->ops->linger)
		session->is_lingering = engine->ops->linger(engine);
	output_flush(output);
	if (session_has_output_left(session) &&
	    (output->failure || (session->phase == PHASE_WRITING && !output->pending.length)))
		finish_output(session);
	if (session->phase == PHASE_WAITING &&
	    (!session->target.program || session->target.is_held)) {
		crashes_report_late(&session->pipeline.crashes);
		session->phase = PHASE_OVER;
	}
}

bool session_may_be_armed(const struct session *session)
{
	return session->arming.engine && session->arming.engine->may_be_armed;
}

bool session_is_tracing(const struct session *session)
{
	return session->phase == PHASE_TRACING;
}

bool session_has_output_left(const struct session *session)
{
	return is_reading(session) || session->phase == PHASE_WRITING;
}

bool session_is_over(const struct session *session)
{
	return session->phase == PHASE_OVER;
}

const struct target *session_target(const struct session *session)
{
	return &session->target;
}

const struct output *session_output(const struct session *session)
{
	return &session->pipeline.output;
}

void session_drop_unread(struct session *session, uint64_t *unread, uint64_t *lost)
{
	struct engine *engine = session->arming.engine;

	*unread = 0;
	*lost = session->pipeline.tally.lost;
	if (!is_reading(session) || session->pipeline.tally.is_satisfied)
		return;
	engine->ops->refill(engine);
	for (const struct record *record; (record = engine->ops->next(engine, session->stop_ns));)
		*unread += record_is_payload(record);
	*lost = engine->ops->count_lost(engine);
}

bool session_close(struct session *session)
{
	close_engine(session);

	bool has_failed = session->has_failed;

	target_free(&session->target);
	pipeline_free(&session->pipeline);
	pruning_free(&session->pruning);
	overhead_cap_free(&session->cap);
	late_load_free(&session->late_load);
	replaced_files_free(&session->replaced_files);
	arming_free(&session->arming);
	search_free(&session->search);
	free(session);
	return !has_failed;
}
