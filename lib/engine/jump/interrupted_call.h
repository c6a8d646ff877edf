// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kernel drops a signal that a program ignores, unless the program is under ptrace. Then the
 * signal wakes a thread that is blocked: a write returns the part that it has sent, and a wait that
 * is restarted has its whole timeout again, for as long as such signals come. So the thread is sent
 * to the routine of arch/continuation.h, with what is left of the bytes or of the time.
 *
 * A socket's write stays short. Its second part could use up an error, such as ECONNRESET, that the
 * program's next call should get, and that call would raise SIGPIPE instead.
 */
#pragma once

#include "engine/jump/jump_state.h"

/* For a thread that is stopped at `signal`. No handler finds it blocked in the routine. */
void interrupted_call_continue(const struct patched_thread *thread, int signal);
