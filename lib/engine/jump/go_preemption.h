// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Go stops a loop that calls only leaf functions by SIGURG, which it ignores unless the thread is
 * in Go code. If those functions are traced, the thread is nearly always in the recorder, and the
 * garbage collector would wait. So at a function's entry the recorder raises that signal itself,
 * before it has recorded anything, and utrace moves the thread back to the entry to take it. In an
 * attached process the recorder first summons utrace, which would not see the signal otherwise.
 */
#pragma once

#include "engine/jump/jump_state.h"

/* For a thread that is stopped at SIGURG. False if the recorder did not raise that. */
bool go_preemption_undo_hit(const struct jump_engine *jump, struct patched_thread *thread);
