// SPDX-License-Identifier: GPL-2.0-or-later
/* Pushes and pops the frames of open calls, and emits their events. For this folder only. */
#pragma once

#include "calls/arguments.h"
#include "calls/state.h"

/* In pieces that are stored inline: what memset() has stored is slow to read back at once. */
static inline void open_frames_clear(struct frame *frame)
{
	const size_t size = offsetof(struct frame, values), piece = 64;

#pragma GCC unroll 8
	for (size_t at = 0; at < size; at += piece)
		memset((char *)frame + at, 0, MIN(piece, size - at));
}

/* A blank frame, to fill in and pass to open_frames_push. */
static inline struct frame *open_frames_new(struct calls *calls)
{
	if (!calls->spare.count)
		return NEW(struct frame);

	struct frame *frame = calls->spare.items[--calls->spare.count];

	if (frame->values.used)
		arena_reset(&frame->values);
	open_frames_clear(frame);
	return frame;
}

/* Of an entry or a point. NULL for a call that fails the condition: its return finds no frame. */
static inline struct frame *open_frames_of_hit(struct calls *calls, const struct record *record,
					       const struct action *action,
					       struct frame_id frame_id)
{
	struct frame *frame = open_frames_new(calls);

	frame->traced = action->entry.traced;
	frame->frame_id = frame_id;
	frame->bias = record->hit.bias;
	frame->return_sites = record->hit.site->return_sites;
	frame->call.pid = record->pid;
	frame->call.tid = record->tid;
	if (record->comm)
		frame->call.comm = *record->comm;
	if (arguments_read(calls, frame, record, action))
		return frame;
	vector_push(&calls->spare, frame);
	return NULL;
}

/* Emits the entry, and keeps the frame on the stack if its exit is wanted. */
void open_frames_push(struct calls *calls, struct stack *stack, struct frame *frame,
		      const struct backtrace *backtrace);

/* Emits a point inside the top frame. The blank frame, which describes it, is taken back. */
void open_frames_emit_point(struct calls *calls, struct stack *stack, struct frame *frame,
			    const struct record *record);

/* Closes the top frame. */
void open_frames_pop(struct calls *calls, struct stack *stack, enum call_end end,
		     const struct value *ret);

/* Closes the frames at or below `position`, whose returns did not come, as `end` at best. */
void open_frames_abandon(struct calls *calls, struct stack *stack, uint64_t position,
			 enum call_end end);

/* Closes the top frame and those that jumped to it. */
void open_frames_pop_tail(struct calls *calls, struct stack *stack);

/*
 * Closes the top frame, and those that jumped to it, if it may have returned through a library that
 * is not probed. What comes next would otherwise seem to be inside it.
 */
void open_frames_pop_unconfirmed(struct calls *calls, struct stack *stack);

/* The top frame has jumped to its target, whose entry will be the next record if it is traced. */
void open_frames_await_entry(struct calls *calls, struct stack *stack);

/* Stops waiting for the entries that would have come by now. */
void open_frames_expire(struct calls *calls);

/* Abandons all frames, and frees what the stack holds. */
void open_frames_end_stack(struct calls *calls, struct stack *stack, enum call_end end);

void open_frames_free_spares(struct calls *calls);
