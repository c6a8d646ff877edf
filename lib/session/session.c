// SPDX-License-Identifier: GPL-2.0-or-later
/* The second half of a session: from armed probes to a clean kernel. */
#include "session/session.h"

#include <errno.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"

/* A record is stamped a moment before it can be read. */
#define SETTLING_NS MILLISECOND

enum {
	IDLE_WAIT_MS = 25,
	WATCHFUL_WAIT_MS = 8,
	RECORDS_PER_STEP = 16384
};

static void report_failure(struct session *session, const struct error *err)
{
	report(session->reporter, REPORT_WARNING, "%s", err->text);
	session->has_failed = true;
}

static void leave_kernel(struct session *session)
{
	struct error err;

	if (session->ring)
		ring_close(TAKE(session->ring));
	if (session->instance && !instance_close(TAKE(session->instance), &err))
		report_failure(session, &err);
}

static void report_suspension(const struct session *session, uint64_t from_ns, uint64_t until_ns)
{
	if (from_ns && from_ns < until_ns)
		report(session->reporter, REPORT_WARNING,
		       "tracing was suspended for %.3f s; any calls in that time are missing",
		       (double)(until_ns - from_ns) / SECOND);
}

static void resume(struct session *session)
{
	uint64_t suspended_ns = session->ring->suspended_ns;
	struct error err;

	if (ring_resume(session->ring, &err)) {
		report_suspension(session, suspended_ns, ring_now_ns(session->ring));
		return;
	}
	report_failure(session, &err);
	session_stop(session);
}

void session_stop(struct session *session)
{
	if (session->phase != PHASE_TRACING)
		return;
	session->stop_ns = MIN(session->stop_ns, ring_now_ns(session->ring));
	report_suspension(session, session->ring->suspended_ns, session->stop_ns);
	if (!session->ring->suspended_ns && !session->has_failed)
		site_watch_check_all(&session->site_watch);
	session->ring->ops->stop(session->ring);
	site_watch_end(&session->site_watch);
	session->phase = PHASE_DRAINING;
	replaced_files_look(session);
	session->has_backlog = true;
}

static void deliver(struct session *session, struct record *record)
{
	struct mapped_files *files = &session->search.files;

	site_watch_note(&session->site_watch, record);
	if (record->sample)
		record->stack = address_spaces_unwind(&session->address_spaces, files, record);
	if (record->kind == RECORD_HIT) {
		bool is_wanted = calls_add(session->calls, record);

		pruning_count(&session->pruning, record, is_wanted);
		if (is_wanted)
			overhead_count(&session->overhead, record);
		return;
	}
	session->samples += record->kind == RECORD_POINT && record->point->kind == POINT_SAMPLE;
	if (record->kind == RECORD_END)
		tracepoints_note_end(&session->tracepoints, session->reporter);
	address_spaces_note(&session->address_spaces, files, record);
	replaced_files_note(session, record);
	late_load_note(session, record);
	crashes_note(&session->crashes, session->calls, record);
	if (record->kind != RECORD_MAP)
		calls_add(session->calls, record);
}

/* Takes the records up to `until_ns` through the stages. False if some are left. */
static bool drain(struct session *session, uint64_t until_ns)
{
	merge_refill(&session->ring->merge);
	for (int i = 0; i < RECORDS_PER_STEP && !output_is_full(&session->output); i++) {
		struct record *record = ring_next(session->ring, until_ns);

		if (!record || session->tally.is_satisfied) {
			calls_advance(session->calls, record ? record->time_ns : until_ns);
			return true;
		}
		deliver(session, record);
		overhead_check(&session->overhead, &session->plan, record->time_ns,
			       session->reporter);
	}
	calls_advance(session->calls, 0);
	return false;
}

static void trace(struct session *session)
{
	struct ring *ring = session->ring;
	bool is_running = session->config->file || target_update(&session->target) ||
			  (ring->options.follows_children && ring->ops->has_threads(ring));
	uint64_t now_ns = ring_now_ns(ring);
	uint64_t until_ns = MIN(now_ns - SETTLING_NS, session->stop_ns);

	ring_update_cpus(ring);
	session->has_backlog = !drain(session, until_ns);
	if (!session->has_backlog && ring->ops->tidy)
		ring->ops->tidy(ring, until_ns);
	if (!session->has_backlog) {
		reclaim_finish(session, until_ns);
		crashes_report(&session->crashes, session->calls, now_ns, until_ns);
	}
	if (!is_running || now_ns >= session->stop_ns || session->tally.is_satisfied)
		session_stop(session);
	else if (ring_can_resume(ring) && !session->has_backlog)
		resume(session);
	else if (!ring->suspended_ns)
		pruning_step(session);
}

static void finish_trace(struct session *session)
{
	session->has_backlog = !drain(session, session->stop_ns);
	if (session->has_backlog)
		return;

	/* What was lost after -n had its calls is no loss. */
	uint64_t lost =
		session->tally.is_satisfied ? 0 : session->ring->ops->count_lost(session->ring);

	crashes_report(&session->crashes, session->calls, session->stop_ns, UINT64_MAX);
	calls_finish(session->calls, lost);
	output_flush(&session->output);
	leave_kernel(session);
	session->phase = PHASE_WRITING;
}

static void report_totals(const struct session *session)
{
	uintmax_t calls = session->tally.calls, lost = session->tally.lost;
	AUTO(buffer_free) struct buffer line = { 0 };
	struct error err;

	search_report_unmatched(&session->search);
	if (session->plan.sites.count && search_is_waiting(&session->search) &&
	    !plan_check(&session->plan, &err))
		report(session->reporter, REPORT_WARNING, "%s", err.text);
	if (lost)
		report(session->reporter, REPORT_WARNING,
		       "events were lost because the trace was not read fast enough "
		       "(raise -b, trace less, or write to a file)");
	buffer_format(&line, "%ju call%s, %ju lost event%s", calls, plural(calls), lost,
		      plural(lost));
	if (session->config->profile_hz)
		buffer_format(&line, ", %ju sample%s", (uintmax_t)session->samples,
			      plural(session->samples));
	report(session->reporter, REPORT_STATUS, "%s", buffer_string(&line));
}

static void finish_output(struct session *session)
{
	struct error err;

	leave_kernel(session);
	session->phase = PHASE_WAITING;
	if (output_close(&session->output, &err)) {
		if (session->view)
			report_totals(session);
	} else if (err.code == EPIPE) {
		session->phase = PHASE_OVER;
	} else {
		report_failure(session, &err);
	}
}

static void wait_for_work(struct session *session, int wake_fd)
{
	bool can_drain = session->phase <= PHASE_DRAINING && !output_is_full(&session->output);
	bool is_idle = session->phase == PHASE_WAITING;
	struct pollfd fds[] = {
		is_idle ? (struct pollfd){ .fd = -1 } : output_poll(&session->output),
		{ .fd = wake_fd, .events = POLLIN },
		{ .fd = session->target.wake_fd, .events = POLLIN },
		{ .fd = can_drain ? session->ring->wake_fd : -1, .events = POLLIN },
	};

	int wait_ms = session->late_load.watched.count ? WATCHFUL_WAIT_MS : IDLE_WAIT_MS;

	if (can_drain && (session->has_backlog || session->ring->suspended_ns ||
			  (session->phase == PHASE_TRACING && pruning_is_busy(&session->pruning))))
		wait_ms = 0;
	poll(fds, COUNT_OF(fds), is_idle ? -1 : wait_ms);
	output_polled(&session->output, fds[0]);
}

void session_step(struct session *session, int wake_fd)
{
	struct output *output = &session->output;

	wait_for_work(session, wake_fd);
	late_load_step(session);
	if (session->phase == PHASE_TRACING)
		trace(session);
	else
		target_update(&session->target);
	if (session->phase == PHASE_DRAINING)
		finish_trace(session);
	output_flush(output);
	if (session->phase < PHASE_WAITING &&
	    (output->failure || (session->phase == PHASE_WRITING && !output->pending.length)))
		finish_output(session);
	if (session->phase == PHASE_WAITING &&
	    (!session->target.program || session->target.is_held)) {
		crashes_report_late(&session->crashes);
		session->phase = PHASE_OVER;
	}
}

void session_close(struct session *session)
{
	struct error unused;

	leave_kernel(session);
	target_free(&session->target);
	if (session->calls)
		calls_free(session->calls);
	sink_free(session->view);
	if (session->output.fd >= 0)
		output_close(&session->output, &unused);
	overhead_free(&session->overhead);
	pruning_free(&session->pruning);
	address_spaces_free(&session->address_spaces);
	late_load_free(&session->late_load);
	site_watch_free(&session->site_watch);
	replaced_files_free(&session->replaced_files);
	reclaim_free(&session->reclaim);
	crashes_free(&session->crashes);
	tracepoints_free(&session->tracepoints);
	probes_free(&session->probes);
	plan_free(&session->plan);
	search_free(&session->search);
}
