// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens and closes calls, and emits their events. For this folder only. */
#pragma once

#include "calls/state.h"

/* A blank frame, to fill in and pass to frames_open. */
struct frame *frames_new(struct calls *calls);

/* Emits the entry, and keeps the frame on the stack if its exit is wanted. */
void frames_open(struct calls *calls, struct stack *stack, struct frame *frame,
		 const struct backtrace *backtrace);

/* Emits a point inside the top frame. The blank frame, which describes it, is taken back. */
void frames_point(struct calls *calls, struct stack *stack, struct frame *frame,
		  const struct record *record);

/* Closes the top frame. */
void frames_close(struct calls *calls, struct stack *stack, enum call_end end,
		  const struct value *ret);

/* Closes the frames at or below `position`, whose returns did not come, as `end` at best. */
void frames_abandon(struct calls *calls, struct stack *stack, uint64_t position, enum call_end end);

/* Closes the top frame and those that jumped to it. */
void frames_close_tail(struct calls *calls, struct stack *stack);

/*
 * Closes the top frame, and those that jumped to it, if it may have returned through a library that
 * is not probed. What comes next would otherwise seem to be inside it.
 */
void frames_close_unconfirmed(struct calls *calls, struct stack *stack);

/* The top frame has jumped to its target, whose entry will be the next record if it is traced. */
void frames_await(struct calls *calls, struct stack *stack);

/* Stops waiting for the entries that would have come by now. */
void frames_expire(struct calls *calls);

/* Abandons all frames, and frees what the stack holds. */
void frames_end_stack(struct calls *calls, struct stack *stack, enum call_end end);

void frames_free_spares(struct calls *calls);
