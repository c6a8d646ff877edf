// SPDX-License-Identifier: GPL-2.0-or-later
/* What is known of the traced threads, for this folder only. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "calls/calls.h"
#include "calls/function_set.h"

enum frame_state {
	FRAME_RUNNING,
	FRAME_AWAITS_EXIT,	  /* it has jumped to `target`, whose exits are probed */
	FRAME_AWAITS_RETURN_SITE, /* it has jumped away, and its return address is probed */
	FRAME_AWAITS_ENTRY,	  /* it has jumped to `target`, which may be traced */
};

/* Identifies the frame that a record belongs to. */
struct frame_id {
	uint64_t position; /* the stack pointer at the frame's entry; deeper is lower */
	uint64_t caller;   /* the return address */
};

struct frame {
	struct call call;
	const struct traced *traced;
	struct frame_id frame_id;
	uint64_t bias;
	enum frame_state state;
	uint64_t target;
	const struct action *last_jump; /* or NULL */
	const struct map *return_sites; /* of its file */
	uint64_t jump_ns;
	bool is_doubtful;      /* records were lost while it was open */
	bool is_given_up;      /* its function's probes went while it was open */
	bool may_be_rebound;   /* see returns_may_be_rebound() */
	bool is_held;	       /* whether it is reported depends on its result */
	size_t reported_above; /* the frames up to and including its parent */
	struct backtrace held_stack;
	struct values tested_at_entry;
	struct values tested_at_exit;
	const struct fetched *at_entry; /* if the exit's values need it */
	struct values after;
	const struct value *exception; /* that was thrown while it was the innermost; or NULL */
	/* These come last, as they are kept when the frame is used again. */
	struct arena values;
	struct arena exception_arena;
	VECTOR(struct value) plain_args;
	struct value plain_result;
};

enum stack_kind {
	STACK_THREAD,	/* a thread's own */
	STACK_FIBER,	/* one that was seen being set up */
	STACK_INFERRED, /* one that is known only by being far from the others */
	STACK_GOROUTINE,
};

/* The open calls on one stack, outermost first. A tail call shares its position. */
struct stack {
	enum stack_kind kind;
	uint64_t key;	     /* an inferred one's first position; a goroutine's address */
	struct range memory; /* a fiber's */
	VECTOR(struct frame *) frames;
	uint64_t task;
	struct panic *panic; /* a goroutine's latest, while it lasts; or NULL */
	bool is_waiting;     /* it is in calls->waiting */
};

struct process {
	pid_t pid;
	struct map threads;
	struct map loops; /* positions at which the next entry is no new call */
	struct map goroutines;
	struct map confirmed; /* imports that have been seen to return in their libraries */
	VECTOR(struct stack *) fibers; /* both in order of address */
	VECTOR(struct stack *) inferred;
	struct frame_id unwound[4]; /* the latest frames to end so */
	size_t unwound_count;
	bool has_small_stacks;
	bool cancels_threads;
	bool has_lost_leader;
};

struct thread {
	pid_t pid;
	pid_t tid;
	struct process *process;
	struct stack own_stack;
	struct stack *current; /* never a goroutine's */
	struct range signal_stack;
	struct frame_id returned; /* the latest call to do so */
	struct frame_id rejected; /* the latest to fail the condition */
	bool is_exiting;

	/* See cpu_time.h. */
	bool is_off_cpu;
	uint64_t switched_ns;
	uint64_t waited_ns;
	uint64_t era;
};

enum {
	RECENT_THREADS = 64,
	FOUND_FETCH_BITS = 8,
};

/* Which of its site's fetches an action has for one that a value needs. */
struct found_fetch {
	const struct action *action;
	const struct guarded_fetch *wanted;
	int index;
};

struct calls {
	struct calls_options options;
	struct sink *sink;
	uint64_t now_ns; /* since the start */
	uint64_t last_id;
	uint64_t last_task;
	uint64_t lost_shown;
	uint64_t untested;	    /* calls that were dropped for want of a result */
	struct function_set scopes; /* of options.scopes */
	unsigned open_gaps;
	struct map processes;
	struct thread *recent_threads[RECENT_THREADS]; /* by the low bits of their ids */
	VECTOR(struct stack *) waiting; /* those whose top frame may be FRAME_AWAITS_ENTRY */
	VECTOR(struct frame *) spare;
	VECTOR(uint64_t) switches; /* the times still to come of calls_expect_switch() */
	traced_vector given_up;	   /* likewise, the functions of calls_expect_given_up() */
	uint64_t unhooked_ns;	   /* when that first took out a hook; or 0 */
	tail_caller_vector tail_callers;
	struct map known_tail_callers;
	struct map reloaded; /* processes that have called exec, or descend from one that has */
	const struct value *caught; /* the exception whose frames are being closed; or NULL */
	struct arena caught_arena;
	bool has_warned_of_rebinding;

	struct cpu_clock cpu_clock; /* of the latest hit; zeroed without --cpu */
	uint64_t last_era;
	uint64_t doubted_era; /* the last one before a gap */
	bool has_warned_of_tasks;

	/* An event is large, so these are kept, and only the fields that they use are set. */
	struct event entry, exit;
	struct found_fetch found_fetches[1 << FOUND_FETCH_BITS];
};

static inline struct frame *stack_top(const struct stack *stack)
{
	return stack->frames.count ? *vector_last(&stack->frames) : NULL;
}
