// SPDX-License-Identifier: GPL-2.0-or-later
/* For how long each thread has been running, by its context switches. For this folder only. */
#pragma once

#include "calls/state.h"

void cpu_time_note_switch(struct calls *calls, const struct record *record);

/* Switches may have been lost, so no later reading compares with an earlier one. */
void cpu_time_doubt(struct calls *calls);

/* The thread has hit a site just now, on this stack. */
struct cpu_clock cpu_time_read(struct calls *calls, struct thread *thread,
			       const struct stack *stack);
