// SPDX-License-Identifier: GPL-2.0-or-later
#include "signals.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/memory.h"
#include "process/helper.h"

/* Tools such as timeout(1) signal a process and then its group; that is one request, not two. */
#define ECHO_NS (100 * MILLISECOND)

enum {
	GROUP_DELAY_NS = 20000000,
	WITNESS_PATIENCE_MS = 1000
};

/*
 * Nothing in a signal says whether it went to one process or to the whole group, the program
 * included. The witness sits in the group, with the signals blocked, and tells if it got it too.
 */
static void witness(int socket, void *context)
{
	const struct timespec delay = { .tv_nsec = GROUP_DELAY_NS };
	sigset_t wanted;
	int signal;

	(void)context;
	if (read(socket, &signal, sizeof(signal)) != sizeof(signal))
		return;
	sigemptyset(&wanted);
	sigaddset(&wanted, signal);
	if (sigtimedwait(&wanted, NULL, &delay) == signal)
		send(socket, "", 1, MSG_NOSIGNAL);
}

bool signals_is_ignored(int signal)
{
	struct sigaction action;

	return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool signals_open(struct signals *signals, struct launch *launch, struct error *err)
{
	static const int for_the_program[] = { SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM };
	sigset_t watched, blocked;

	sigemptyset(&watched);
	sigaddset(&watched, SIGINT);
	sigaddset(&watched, SIGTERM);
	if (!signals_is_ignored(SIGHUP))
		sigaddset(&watched, SIGHUP);
	if (!launch->argv)
		sigaddset(&watched, SIGUSR1);

	/* These two are seen as failed writes instead. */
	blocked = watched;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	/*
	 * What is sent to the program's group is the program's business, and must not end the
	 * trace.
	 */
	for (size_t i = 0; launch->argv && i < COUNT_OF(for_the_program); i++)
		sigaddset(&blocked, for_the_program[i]);
	sigprocmask(SIG_BLOCK, &blocked, &launch->signal_mask);

	/* While SIGCHLD is ignored, a child's status is thrown away. */
	launch->ignores_sigchld = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
	*signals = (struct signals){
		.fd = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK),
		.watched = watched,
		.witness_fd = -1,
	};
	if (signals->fd < 0)
		return fail_errno(err, "cannot watch for signals");
	return !launch->argv ||
	       helper_start("utrace-witness", witness, NULL, &signals->witness_fd, err);
}

void signals_end_on_quit(struct signals *signals)
{
	if (signals_is_ignored(SIGQUIT))
		return;
	sigaddset(&signals->watched, SIGQUIT);
	sigprocmask(SIG_BLOCK, &signals->watched, NULL);
	signalfd(signals->fd, &signals->watched, 0);
}

void signals_close(struct signals *signals)
{
	close_by_scope(&signals->fd);
	close_by_scope(&signals->witness_fd);
}

bool signals_check(struct signals *signals)
{
	struct signalfd_siginfo info;

	while (read(signals->fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGUSR1) {
			signals->wants_report = true;
		} else if (!signals->first) {
			signals->first = (int)info.ssi_signo;
			signals->first_ns = clock_now_ns();
		} else if (info.ssi_code == SI_KERNEL && info.ssi_signo == SIGINT) {
			signals->is_insistent = true;
		} else {
			signals->is_insistent |= clock_now_ns() - signals->first_ns > ECHO_NS;
		}
	}
	return signals->first;
}

bool signals_take_report(struct signals *signals)
{
	bool wants_report = signals->wants_report;

	signals->wants_report = false;
	return wants_report;
}

static bool went_to_group(const struct signals *signals)
{
	struct pollfd answer = { .fd = signals->witness_fd, .events = POLLIN };
	char yes;

	return send(answer.fd, &signals->first, sizeof(signals->first), MSG_NOSIGNAL) > 0 &&
	       poll(&answer, 1, WITNESS_PATIENCE_MS) > 0 && read(answer.fd, &yes, 1) == 1;
}

void signals_forward(struct signals *signals, pid_t program)
{
	if (program && (getpgid(program) != getpgrp() || !went_to_group(signals)))
		kill(program, signals->first);
	/* Read the duplicate now, before slow work makes it look like a second request. */
	signals_check(signals);
}
