// SPDX-License-Identifier: GPL-2.0-or-later
/* A frame's values, from the records of its entry and its return. For this folder only. */
#pragma once

#include "calls/state.h"

/* For arguments_read() and arguments_read_result(), where there are values to read. */
bool arguments_decode(struct calls *calls, struct frame *frame, const struct record *record,
		      const struct action *action);
const struct value *arguments_decode_result(struct calls *calls, struct frame *frame,
					    const struct record *record,
					    const struct action *action);

/* Sets the arguments. False if the call is already known to fail the condition. */
static inline bool arguments_read(struct calls *calls, struct frame *frame,
				  const struct record *record, const struct action *action)
{
	const struct capture *capture = frame->traced->capture;

	frame->call.is_variadic = capture->is_variadic;
	if (frame->traced->function.span_marks.begins) {
		frame->call.position = frame->frame_id.position;
		frame->call.is_doubtful = calls->open_gaps;
	}
	frame->call.added_args = capture->added_args;
	if (!capture->entry.shown.count && !capture->condition && !capture->exit.needs_entry)
		return true;
	return arguments_decode(calls, frame, record, action);
}

/* Whether the record lacks some of what the frame is to show or test besides a plain result. */
bool arguments_lack_after(const struct frame *frame, const struct record *record,
			  const struct action *action);

/*
 * By the frame's own type, whichever function the site is in. NULL if there is none to show. It
 * sets the frame's `after` too.
 */
static inline const struct value *arguments_read_result(struct calls *calls, struct frame *frame,
							const struct record *record,
							const struct action *action)
{
	const struct capture *capture = frame->traced->capture;

	if (!capture->plain_result && !capture->exit.shown.count && !capture->exit.tested.count &&
	    !capture->exit.after.count)
		return NULL;
	return arguments_decode_result(calls, frame, record, action);
}

/* What a hook reads, on the stack that has this frame. NULL if it is not available. */
const struct value *arguments_read_exception(const struct calls *calls, const struct frame *frame,
					     const struct record *record,
					     const struct action *action, struct arena *arena);

/* For a frame whose condition waits for the result, and that may have ended without one. */
bool arguments_pass_at_end(const struct frame *frame);

/* Whether some result could make a held call pass. */
bool arguments_may_pass(const struct frame *frame);
