// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The signals that end a run, and SIGUSR1 if there is no program whose business it could be. They
 * are blocked and read, so that none cuts a step short.
 */
#pragma once

#include <stdint.h>

#include "process/launch.h"

struct signals {
	int fd;		/* readable when one has come */
	int witness_fd; /* or -1 */
	int first;	/* the one that asked for the end, or 0 */
	uint64_t first_ns;
	sigset_t watched;
	bool wants_report;
	bool is_insistent; /* another has come since */
};

/* Notes in `launch` the state that the program is to inherit. */
bool signals_open(struct signals *signals, struct launch *launch, struct error *err);
void signals_close(struct signals *signals);

/* SIGQUIT then ends the run in good order too. */
void signals_end_on_quit(struct signals *signals);

bool signals_is_ignored(int signal);

/* Reads those that have come, and returns whether any has ever asked for the end. */
bool signals_check(struct signals *signals);

/* Whether SIGUSR1 has been read since the last call. */
bool signals_take_report(struct signals *signals);

/* Sends the first signal on to the program, unless it has had it too. */
void signals_forward(struct signals *signals, pid_t program);
