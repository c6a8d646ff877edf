// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Stops one thread for as long as its registers and stack take to copy. A child process does that.
 * It finishes whatever becomes of utrace, and its end lets go of a thread that has not stopped,
 * which no ptrace request can do.
 */
#pragma once

#include "process/thread_copy.h"

/*
 * On failure the copy is as it was, and the error is a reason. Its code is EAGAIN if the thread is
 * in a system call that a stop would disturb, and ESRCH if it has ended.
 */
bool thread_stop_and_copy(struct thread_copy *copy, const mapping_vector *mappings,
			  struct error *err);
