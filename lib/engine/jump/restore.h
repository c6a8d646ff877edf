// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives a process the code of its files back. All that this takes is found in the process itself.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

enum restore_result {
	RESTORE_DONE,  /* or the process has no patches of this run, or has ended */
	RESTORE_LATER, /* stopping it now could cut a transfer short, or would have to wait */
	RESTORE_FAILED,
};

/*
 * Stops all its threads, whether or not the caller is their tracer already, restores the code and
 * lowers the semaphores, for this run and for any other that is over. Unless the result is
 * RESTORE_LATER, the threads are then let go. A process's exit status is left for the caller to
 * wait for. A thread's signal is passed on, unless the caller has already waited for that stop.
 *
 * The stubs, the state and the ring are unmapped, so the caller must write to them no more. If
 * threads are in the stubs, this waits for them to run and stops the process again. Stubs that a
 * thread stays in are left.
 */
enum restore_result restore_process(pid_t pid, uint64_t run_id, struct error *err);

/* The same for the runs that are over alone. If they have left nothing, it is not stopped. */
enum restore_result restore_clear_dead(pid_t pid, struct error *err);

/* Whether the process has stubs or patched pages of this run. */
bool restore_is_touched(pid_t pid, uint64_t run_id);

/*
 * For a thread that is stopped. If it is at a jump on its way into a stub, this takes the jump for
 * it, so that no signal handler returns to a place that only the patched code has.
 */
void restore_pass_jump(pid_t tid);

/*
 * Starts the helper that restores every process of this run once `*socket` is closed, unless a byte
 * has been sent on it to say that none is left.
 */
bool restore_start_janitor(uint64_t run_id, int *socket, struct error *err);
