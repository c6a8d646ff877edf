// SPDX-License-Identifier: GPL-2.0-or-later
/* A frame's values, from the records of its entry and its return. For this folder only. */
#pragma once

#include "calls/state.h"

/* Sets the arguments. False if the call is already known to fail the condition. */
bool arguments_read(struct calls *calls, struct frame *frame, const struct record *record,
		    const struct action *action);

/* Whether the record lacks some of what the frame is to show or test besides a plain result. */
bool arguments_lack_after(const struct frame *frame, const struct record *record,
			  const struct action *action);

/*
 * By the frame's own type, whichever function the site is in. NULL if there is none to show. It
 * sets the frame's `after` too.
 */
const struct value *arguments_read_result(struct calls *calls, struct frame *frame,
					  const struct record *record, const struct action *action);

/* What a hook reads, on the stack that has this frame. NULL if it is not available. */
const struct value *arguments_read_exception(const struct calls *calls, const struct frame *frame,
					     const struct record *record,
					     const struct action *action, struct arena *arena);

/* For a frame whose condition waits for the result, and that may have ended without one. */
bool arguments_pass_at_end(const struct frame *frame);

/* Whether some result could make a held call pass. */
bool arguments_may_pass(const struct frame *frame);
