// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A ptrace stop wakes a thread that is blocked, and so does an ignored signal under ptrace. A
 * transfer then returns the part that it has moved, and a wait that is restarted has its whole
 * timeout again. So the thread is sent to the routine of arch/continuation.h, with what is left of
 * the bytes or of the time. The routine is written into the padding of the vDSO, and stays there.
 */
#pragma once

#include "process/blocked_call.h"

/* For a thread that is stopped at `signal`. For one with a handler, it leaves the routine. */
void interrupted_call_continue(pid_t tid, int signal);

/* For one that has just been brought to `stop`. Only a transfer is continued. */
void interrupted_call_continue_transfer(pid_t tid, int stop);

/* Whether that would work for the transfer that a thread is blocked in. */
bool interrupted_call_can_continue(pid_t tid, const struct blocked_call *call);
