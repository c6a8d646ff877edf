// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Works out which stack a hit is on. On one stack, a hit above open frames means that they were
 * unwound; on another it means nothing of the kind. For this folder only.
 *
 * A goroutine says which it is. A fiber's stack and a signal stack are known if they were set up
 * during the trace. Otherwise distance decides.
 */
#pragma once

#include "calls/state.h"

/*
 * How far below its open frames a hit may be and still be on a stack: as far as a stack goes, until
 * the process shows that it has small stacks which may lie side by side.
 */
enum {
	STACK_FAR = 8 << 20,
	STACK_NEAR = 8 << 10,
};

static inline uint64_t stacks_reach(const struct process *process)
{
	return process->has_small_stacks ? STACK_NEAR : STACK_FAR;
}

/* Whether the position can be on no known stack but the thread's own. */
static inline bool stacks_is_only_own(const struct thread *thread, uint64_t position)
{
	return !thread->process->fibers.count && !thread->process->inferred.count &&
	       !range_has(thread->signal_stack, position);
}

/* Also rewrites the position, where the stack can move or is a signal stack. */
struct stack *stacks_find(struct calls *calls, struct thread *thread, const struct record *record,
			  struct frame_id *frame_id);

/* After a hit: lets go of the stack if it is empty and would be made again when needed. */
void stacks_tidy(struct calls *calls, struct thread *thread, struct stack *stack);

void stacks_note_hook(struct calls *calls, struct thread *thread, enum runtime_hook hook,
		      struct range memory);

/* A frame is about to end `unwound`; or a return has come that no frame was open for. */
void stacks_note_unwound(struct process *process, const struct frame *frame);
void stacks_note_unmatched_return(struct process *process, struct frame_id frame_id);

/* Calls `visit` for each stack of the process but its threads' own. */
void stacks_each(struct calls *calls, struct process *process,
		 void (*visit)(struct calls *, struct stack *));

void stacks_end_all(struct calls *calls, struct process *process, enum call_end end);
