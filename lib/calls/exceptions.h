// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which exception unwinds a frame. For this folder only.
 *
 * Only the traced files have hooks, so a throw or a catch in another is not seen. A frame is given
 * an exception if it was the innermost one at the throw, or if the catch is what closes it. Those
 * between, which a traced destructor shows to be dead, get none.
 */
#pragma once

#include "calls/state.h"

/* Once the frames below the throw have been closed. */
void exceptions_throw(struct calls *calls, struct stack *stack, const struct record *record,
		      const struct action *action);

/* Around the closing of the frames that a catch at `position` has unwound. */
void exceptions_begin_catch(struct calls *calls, struct stack *stack, uint64_t position,
			    const struct record *record, const struct action *action);
void exceptions_end_catch(struct calls *calls, struct stack *stack, uint64_t position);
