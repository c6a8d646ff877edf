// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_control.h"

#include <signal.h>
#include <termios.h>

#include "signals.h"

/* Those that are not ignored. */
static sigset_t stop_signals(void)
{
	static const int all[] = { SIGTSTP, SIGTTIN, SIGTTOU };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(all); i++) {
		if (!signals_is_ignored(all[i]))
			sigaddset(&set, all[i]);
	}
	return set;
}

void job_control_begin(void)
{
	sigset_t stops = stop_signals();

	sigprocmask(SIG_BLOCK, &stops, NULL);
}

static bool is_stop_pending(void)
{
	sigset_t pending;

	return sigpending(&pending) == 0 &&
	       (sigismember(&pending, SIGTSTP) || sigismember(&pending, SIGTTIN) ||
		sigismember(&pending, SIGTTOU));
}

/* With no shell to continue it, as under `ssh -t`, a process group is not stopped. */
static bool is_orphaned(void)
{
	pid_t ancestor = getppid();

	while (ancestor > 0 && getpgid(ancestor) == getpgrp())
		ancestor = (pid_t)proc_status_number(ancestor, "PPid");
	return ancestor > 0 && getsid(ancestor) != getsid(0);
}

/* A terminal with `stty tostop` lets a background job write if that has SIGTTOU blocked. */
static void respect_tostop(const struct output *output)
{
	pid_t foreground = output->is_terminal ? tcgetpgrp(output->fd) : -1;
	struct termios modes;

	if (foreground > 0 && foreground != getpgrp() && tcgetattr(output->fd, &modes) == 0 &&
	    (modes.c_lflag & TOSTOP) && !signals_is_ignored(SIGTTOU) && !is_orphaned())
		kill(0, SIGTTOU);
}

/* A program under ptrace gets its own signal from utrace, and so must be the first to stop. */
static bool must_wait_for(const struct target *target)
{
	return map_get(&target->tracees, target->program) && target->is_following &&
	       !target->is_letting_go && !target->is_suspended;
}

static void let_signals_in(void)
{
	sigset_t stops = stop_signals();

	sigprocmask(SIG_UNBLOCK, &stops, NULL);
}

void job_control_obey_early(const struct session *session)
{
	if (session_may_be_armed(session) || !is_stop_pending())
		return;
	let_signals_in();
	job_control_begin();
}

void job_control_obey(struct session *session, struct screen *screen)
{
	if (!session_is_tracing(session)) {
		screen_leave(screen);
		let_signals_in();
		return;
	}
	if (!is_stop_pending()) {
		session_keep_threads(session);
		respect_tostop(session_output(session));
		return;
	}
	if (must_wait_for(session_target(session)) || !session_release_threads(session))
		return;
	screen_leave(screen);
	if (!is_orphaned())
		session_suspend(session);
	let_signals_in();
	job_control_begin();
}
