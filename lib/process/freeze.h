// SPDX-License-Identifier: GPL-2.0-or-later
/* Stops every thread of a process, whether or not the caller is their tracer already. */
#pragma once

#include <sys/types.h>

#include "base/vector.h"
#include "process/blocked_call.h"

struct frozen_thread {
	pid_t tid;
	int stop;	 /* see stop.h; STOP_NONE if it has ended */
	int signal;	 /* to give it as it goes on */
	pid_t child;	 /* a process that it has just forked, which no wait has told of; or 0 */
	bool is_seized;	 /* by freeze_process() */
	bool is_fragile; /* it was in a call that fails with EINTR if it is woken */
	struct blocked_call call; /* before the stop, where the registers will not tell */
};

typedef VECTOR(struct frozen_thread) frozen_vector;

/*
 * The error's code is EAGAIN if a stop could cut a transfer short now, or would have to wait. After
 * any failure the caller's own tracees are still its own, and may have stops to report.
 */
bool freeze_process(pid_t pid, frozen_vector *out, struct error *err);

/* A thread that can be borrowed, or 0. It has been given its signal, if it had one. */
pid_t freeze_lend_thread(frozen_vector *threads);

/*
 * Detaches from them all. Interrupted calls start again, and a job-control stop goes on. A signal
 * is passed on, unless the caller had already waited for its stop.
 */
void freeze_let_go(const frozen_vector *threads);

/* Detaches only from those that freeze_process() seized. */
void freeze_undo(const frozen_vector *threads);
