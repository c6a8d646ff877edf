// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/replay.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "trace/repair.h"
#include "view/call_tree.h"
#include "view/replay_condition.h"
#include "view/replay_crashes.h"
#include "view/replay_filter.h"
#include "view/span_pairing.h"

enum {
	PIECE_SIZE = 64 << 10,
	IDLE_WAIT_MS = 50
};

static struct sink *stages_new(struct replay *replay)
{
	const struct config *config = replay->config;
	struct replay_filter_options picking = {
		.patterns = &config->patterns,
		.within = &config->view.within,
		.exclusions = &config->exclusions,
		.duration_ns = config->duration_ns,
		.wants_stacks = config->wants_stacks,
		.wants_cpu = config->wants_cpu,
	};
	struct span_options spanning = { &config->spans, &config->patterns, &config->view.within };
	struct sink *view = view_new(&config->view, &replay->output, &replay->tally);

	if (config->values.has_no_args && !config->values.are_unshown)
		view = replay_no_args_new(view);
	if (config->values.conditions.count)
		view = replay_condition_new(view, &replay->request, &config->patterns,
					    &config->view.within, &replay->tally);

	struct sink *pick =
		replay_filter_new(repair_new(view, &replay->added_exits), picking, &replay->tally);

	if (config->spans.count)
		pick = repair_new(span_pairing_new(pick, spanning, &replay->tally),
				  &replay->added_exits);
	return replay_crashes_new(pick, &replay->tally);
}

bool replay_open(struct replay *replay, const struct config *config, struct reporter *reporter,
		 struct error *err)
{
	bool is_stdin = text_equal(config->input_path, "-");

	/* Without O_NONBLOCK, a FIFO that has no writer yet would make utrace deaf to signals. */
	*replay = (struct replay){
		.config = config,
		.reporter = reporter,
		.name = is_stdin ? "stdin" : config->input_path,
		.fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
			       : open(config->input_path,
				      O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY),
		.output = { .fd = -1, .reporter = reporter },
		.tally = { .reporter = reporter },
	};
	if (replay->fd < 0)
		return fail_errno(err, "cannot read %s", replay->name);
	if (!value_options_add_conditions(&config->values, &replay->request, err) ||
	    !value_options_add_groupings(&config->values, &replay->request, err))
		return false;
	if (!output_open(&replay->output, config->output_path, err)) {
		replay->is_over = err->code == ECANCELED;
		return replay->is_over;
	}
	if (file_is_same(replay->fd, replay->output.fd))
		return fail(err, "%s is both the input and the output", replay->name);
	replay->stages = stages_new(replay);
	replay_symbols_init(&replay->symbols, reporter);
	replay->reader = json_reader_new(replay->stages, &replay->symbols.symbolizer);
	return true;
}

static void report_failure(struct replay *replay, const struct error *err)
{
	report(replay->reporter, REPORT_WARNING, "%s", err->text);
	replay->has_failed = true;
}

static void end_reading(struct replay *replay)
{
	const struct json_progress *progress = json_reader_progress(replay->reader);

	close_by_scope(&replay->fd);
	if (replay->has_failed && !progress->has_started)
		return;
	if (replay->config->view.has_time_of_day && !progress->has_epoch)
		tally_warn(&replay->tally,
			   "-t: %s has no start record, so the times of day are wrong",
			   replay->name);
	json_reader_finish(replay->reader);
	replay->has_failed |= replay->tally.has_failed;
}

void replay_stop(struct replay *replay)
{
	if (replay->fd < 0)
		return;
	tally_warn(&replay->tally, "stopped before the end of %s", replay->name);
	end_reading(replay);
}

void replay_report(struct replay *replay)
{
	const struct json_progress *progress = json_reader_progress(replay->reader);

	if (replay->fd >= 0 && progress->has_started)
		sink_emit(replay->stages,
			  &(struct event){ .type = EVENT_REPORT, .time_ns = progress->now_ns });
}

static void reach_end(struct replay *replay)
{
	const struct json_progress *progress = json_reader_progress(replay->reader);
	const struct tally *tally = &replay->tally;

	if (progress->open_line)
		tally_warn(tally, "%s is cut off in the record at line %ju", replay->name,
			   (uintmax_t)progress->open_line);
	else if (!progress->records)
		tally_warn(tally, "%s is empty", replay->name);
	else if (progress->awaits_end)
		tally_warn(tally, "%s has no end record, so it may be incomplete", replay->name);
	if (progress->unknown)
		tally_warn(tally, "skipped %ju record%s of an unknown type",
			   (uintmax_t)progress->unknown, plural(progress->unknown));
	end_reading(replay);
	if (replay->added_exits && !tally->is_satisfied)
		tally_warn(tally, "%s has no exit for %ju call%s, taken as unseen", replay->name,
			   (uintmax_t)replay->added_exits, plural(replay->added_exits));
}

static void read_piece(struct replay *replay)
{
	char piece[PIECE_SIZE];
	ssize_t size = read(replay->fd, piece, sizeof(piece));
	struct error err;

	if (size == 0) {
		reach_end(replay);
		return;
	}
	if (size < 0 && errno != EAGAIN && errno != EINTR) {
		error_set_errno(&err, "cannot read %s", replay->name);
		report_failure(replay, &err);
	} else if (size > 0 && !json_reader_feed(replay->reader, piece, size, &err) &&
		   !replay->tally.is_satisfied) {
		error_set(&err, 0, "%s: %s", replay->name, err.text);
		report_failure(replay, &err);
	}
	if (replay->has_failed || replay->tally.is_satisfied)
		end_reading(replay);
}

/* The trace may be coming live through a pipe, and then its last line must not be held back. */
static void pass_time(struct replay *replay)
{
	const struct json_progress *progress = json_reader_progress(replay->reader);

	if (progress->has_started && !progress->open_line && !replay->config->duration_ns &&
	    replay->config->view.format == FORMAT_TEXT)
		sink_tick(replay->stages, progress->now_ns + CALL_TREE_MAX_HOLD_NS);
}

/* The output file keeps what it had until the input has proved to be a trace. */
static void write_output(struct replay *replay)
{
	struct error err;

	if (!replay->has_emptied_output && json_reader_progress(replay->reader)->has_started) {
		replay->has_emptied_output = true;
		if (!output_begin(&replay->output, &err))
			replay->output.failure = err.code;
	}
	output_flush(&replay->output);
}

static void finish_output(struct replay *replay)
{
	uintmax_t calls = replay->tally.calls, lost = replay->tally.lost;
	struct error err;

	replay->is_over = true;
	if (!output_close(&replay->output, &err)) {
		if (err.code != EPIPE)
			report_failure(replay, &err);
	} else if (!replay->has_failed) {
		if (lost)
			tally_warn(&replay->tally, "events were lost when the trace was taken");
		report(replay->reporter, REPORT_STATUS, "%ju call%s, %ju lost event%s", calls,
		       plural(calls), lost, plural(lost));
	}
}

void replay_step(struct replay *replay, int wake_fd)
{
	struct output *output = &replay->output;
	struct pollfd fds[] = {
		output_poll(output),
		{ .fd = output_is_full(output) ? -1 : replay->fd, .events = POLLIN },
		{ .fd = wake_fd, .events = POLLIN },
	};
	int ready = poll(fds, COUNT_OF(fds), IDLE_WAIT_MS);

	output_polled(output, fds[0]);
	if (fds[1].revents)
		read_piece(replay);
	else if (!ready && fds[1].fd >= 0)
		pass_time(replay);
	write_output(replay);
	if (output->failure || (replay->fd < 0 && !output->pending.length))
		finish_output(replay);
}

void replay_close(struct replay *replay)
{
	struct error unused;

	close_by_scope(&replay->fd);
	sink_free(replay->stages);
	request_free(&replay->request);
	if (replay->reader)
		json_reader_free(replay->reader);
	replay_symbols_free(&replay->symbols);
	if (replay->output.fd >= 0)
		output_close(&replay->output, &unused);
}
