// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/resource.h>

#include "base/text.h"
#include "console.h"
#include "cut_short.h"
#include "engine/uprobe/cleanup.h"
#include "engine/uprobe/tracefs_io.h"
#include "engine_choice.h"
#include "job_control.h"
#include "options.h"
#include "session/backtraces.h"
#include "session/replay.h"
#include "session/session.h"

enum {
	STATUS_FAILURE = 125,
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL = 128,
};

static int refuse(const struct error *err)
{
	console_say(err->text);
	return STATUS_FAILURE;
}

static bool is_limited(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/* It must not allocate, so console_say will not do. */
void memory_exhausted(void)
{
	const char *remedy = is_limited(RLIMIT_AS)     ? " (raise ulimit -v)"
			     : is_limited(RLIMIT_DATA) ? " (raise ulimit -d)"
						       : "";

	screen_abandon();
	fprintf(stderr, "utrace: out of memory%s\n", remedy);
	_exit(STATUS_FAILURE);
}

/* Otherwise the next file to be opened would take the place of a closed one. */
static void hold_standard_descriptors(void)
{
	int fd;

	while ((fd = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
		;
	close_by_scope(&fd);
}

static int status_of_no_start(const struct config *config, const struct target *target,
			      struct console *console, const struct error *err)
{
	if (err->code == ECANCELED)
		return config->launch.argv ? STATUS_SIGNAL + console->signals->first : 0;
	console_print(console, err->text);
	if (!target->exec_errno)
		return STATUS_FAILURE;
	return target->exec_errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

/* Returns the status, unless the session turns out to have failed. */
static int run_session(const struct config *config, struct session *session,
		       struct console *console)
{
	struct signals *signals = console->signals;
	const struct target *target = session_target(session);
	bool is_ending = false;

	while (!session_is_over(session)) {
		if (signals_check(signals) && !is_ending) {
			is_ending = true;
			signals_forward(signals, target->program);
			session_stop(session);
		}
		if (signals->is_insistent || (is_ending && config->mode != MODE_TRACE))
			return config->launch.argv ? STATUS_SIGNAL + signals->first : 0;
		if (signals_take_report(signals))
			session_report(session);
		job_control_obey(session, &console->screen);
		session_step(session, signals->fd);
		console_end_progress(console);
		if (session_is_tracing(session))
			screen_update(&console->screen);
	}
	if (session_output(session)->failure != EPIPE)
		return target->status;
	if (target->program)
		kill(target->program, SIGPIPE);
	return STATUS_SIGNAL + SIGPIPE;
}

static void finish(struct console *console, struct dropped dropped)
{
	console_drain(console);
	cut_short_report(dropped, console);
	console_close(console);
	signals_close(console->signals);
}

static int run(struct config *config)
{
	struct signals signals;
	struct console console;
	struct session *session;
	struct error err;

	if (!engine_choice_resolve(config, &err) || !signals_open(&signals, &config->launch, &err))
		return refuse(&err);
	console_init(&console, config, &signals);
	config->view.display = console_open_display(&console, config);

	bool is_open = session_open(config, &console.reporter, &session, &err);

	if (config->mode == MODE_TRACE) {
		job_control_begin();
		console.starting = session;
	}

	bool has_started = is_open && session_start(session, &err);

	console.starting = NULL;
	console_end_progress(&console);

	int status = has_started
			     ? run_session(config, session, &console)
			     : status_of_no_start(config, session_target(session), &console, &err);
	struct dropped dropped = { 0 };

	if (has_started && signals.is_insistent)
		dropped = cut_short_session(session);

	if (!session_close(session))
		status = STATUS_FAILURE;
	finish(&console, dropped);
	return status;
}

static int run_replay(struct replay *replay, struct signals *signals)
{
	while (!replay->is_over && !signals->is_insistent) {
		if (signals_check(signals))
			replay_stop(replay);
		if (signals_take_report(signals))
			replay_report(replay);
		replay_step(replay, signals->fd);
	}
	if (replay->has_failed)
		return STATUS_FAILURE;
	return replay->output.failure == EPIPE ? STATUS_SIGNAL + SIGPIPE : 0;
}

static int show_saved(struct config *config)
{
	struct signals signals;
	struct console console;
	struct replay replay;
	struct error err;

	if (!signals_open(&signals, &config->launch, &err))
		return refuse(&err);
	console_init(&console, config, &signals);

	bool is_open = replay_open(&replay, config, &console.reporter, &err);
	int status = is_open ? run_replay(&replay, &signals) : STATUS_FAILURE;
	struct dropped dropped = { 0 };

	if (!is_open)
		console_print(&console, err.text);
	else if (!replay.is_over)
		dropped = cut_short_output(&replay.output);
	replay_close(&replay);
	finish(&console, dropped);
	return status;
}

static int show_backtraces(struct config *config)
{
	struct signals signals;
	struct console console;
	struct backtraces backtraces;
	struct error err, write_err;
	struct dropped dropped = { 0 };

	if (!signals_open(&signals, &config->launch, &err))
		return refuse(&err);
	console_init(&console, config, &signals);

	bool is_done = backtraces_take(&backtraces, config, &console.reporter, &err);

	console_end_progress(&console);
	while (is_done && !dropped.is_cut && backtraces_write(&backtraces, signals.fd)) {
		if (signals_check(&signals))
			dropped = cut_short_output(&backtraces.output);
	}
	if (!backtraces_close(&backtraces, &write_err) && is_done) {
		is_done = false;
		err = write_err;
	}

	int status = is_done		     ? 0
		     : err.code == ECANCELED ? STATUS_SIGNAL + signals.first
		     : err.code == EPIPE     ? STATUS_SIGNAL + SIGPIPE
					     : STATUS_FAILURE;

	if (status == STATUS_FAILURE)
		console_print(&console, err.text);
	finish(&console, dropped);
	return status;
}

static int clean_up(const struct config *config)
{
	struct error err;
	size_t removed;

	if (!tracefs_io_require(&err) || !cleanup_dead_runs(&removed, &err))
		return refuse(&err);

	AUTO(free)
	char *text =
		string_format("removed what %zu dead run%s left behind", removed, plural(removed));

	if (!config->is_quiet)
		console_say(removed ? text : "nothing was left behind");
	return 0;
}

static int print_about(enum mode mode)
{
	struct error err;

	if (mode == MODE_HELP)
		options_print_help(stdout);
	else
		puts("utrace " VERSION);
	return fflush(stdout) == 0 || fail_errno(&err, "cannot write to stdout") ? 0 : refuse(&err);
}

int main(int argc, char **argv)
{
	AUTO(options_free) struct config config = { 0 };
	struct error err;

	/* It would let any user read any process, and run programs as root. */
	if (getauxval(AT_SECURE)) {
		console_say(
			"refusing to run set-uid, set-gid or with file capabilities (use sudo)");
		return STATUS_FAILURE;
	}
	hold_standard_descriptors();
	if (!options_parse(argc, argv, &config, &err))
		return refuse(&err);
	if (config_is_about_utrace(&config))
		return print_about(config.mode);
	if (config.mode == MODE_CLEANUP)
		return clean_up(&config);
	if (config.mode == MODE_BACKTRACE)
		return show_backtraces(&config);
	return config.input_path ? show_saved(&config) : run(&config);
}
