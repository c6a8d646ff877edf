// SPDX-License-Identifier: GPL-2.0-or-later
/* What a trace is made of, whether it is live or saved. Times count from its start. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/param.h>
#include <sys/types.h>

#include "base/clock.h"
#include "trace/value.h"

/* The spans that a function or point begins and ends: a bit for each --span. */
struct span_marks {
	uint16_t begins;
	uint16_t ends;
};

static inline bool span_marks_any(struct span_marks marks)
{
	return marks.begins || marks.ends;
}

/* One object per function, which lasts as long as the trace: views may key on its address. */
struct function {
	const char *name;
	const char *object; /* the path of its file */
	uint64_t file_offset;
	const char *build_id;	      /* of its file, in hexadecimal; may be NULL */
	const struct binary *binary;  /* that file, in a live trace; NULL in a saved one */
	const struct pattern *within; /* in a live trace, that of --within which selected it */
	struct span_marks span_marks; /* in a live trace */
	bool is_span;		      /* --span has made it */
};

/* A thread's name, as the kernel has it: any bytes, up to a NUL. Empty if it is not known. */
struct comm {
	char text[16];
};

static inline struct comm comm_of(const char *bytes, size_t size)
{
	struct comm comm = { 0 };

	memcpy(comm.text, bytes, strnlen(bytes, MIN(size, sizeof(comm.text) - 1)));
	return comm;
}

/* For how long a thread has run. Two readings compare only within one era, and 0 is none. */
struct cpu_clock {
	uint64_t ran_ns;
	uint64_t era;
};

struct call {
	uint64_t id;	 /* from 1 */
	uint64_t parent; /* the id of the traced call that it is inside, or 0 */
	/* The innermost call around it that is reported at its end, if its result passes; or 0. */
	uint64_t holder;
	uint64_t task; /* the goroutine or fiber, or 0 */
	uint64_t start_ns;
	pid_t pid;
	pid_t tid;
	uint32_t depth;
	bool is_adrift;	  /* at depth 0 only because a saved trace lacks the entry of its caller */
	bool is_late;	  /* it is reported after calls or points that were inside it */
	bool is_doubtful; /* it may have ended unnoticed, as events were being lost */
	bool is_variadic; /* it may have further arguments, which are not read */
	const struct function *function;
	struct values args;
	uint8_t added_args;	    /* so many of the last of them are not parameters, but of -a */
	struct comm comm;	    /* as it was at the entry */
	struct cpu_clock cpu_clock; /* likewise, in a live trace with --cpu */
	/* These two are set only for the BEGIN of a span, in a live trace. */
	bool is_rejected;  /* it has failed --if */
	uint64_t position; /* on the stack; deeper is lower */
};

/* One object per place, which lasts as long as the trace. What is not known is NULL or 0. */
struct stack_frame {
	const char *function;
	const char *object;
	const char *build_id; /* in hexadecimal */
	uint64_t file_offset; /* of the instruction; in a caller, of the last byte of the call */
	const char *file;
	unsigned line;
	bool is_inlined; /* into the next frame, which has the same offset */
};

/* Innermost first. */
struct backtrace {
	const struct stack_frame *const *frames;
	size_t count;
	bool is_cut;
};

enum point_kind {
	POINT_LINE,
	POINT_INSTRUCTION,
	POINT_INLINE,
	POINT_USDT,
	POINT_KERNEL,
	POINT_SAMPLE,
	POINT_KINDS
};

enum call_end {
	END_RETURN,
	END_TAIL,    /* left by a jump that could not be followed */
	END_UNWOUND, /* its frame was discarded, at the event's time or before */
	END_UNSEEN,  /* the trace ended first, or the return was lost */
	CALL_ENDS
};

enum event_type {
	EVENT_START,
	EVENT_ENTER,
	EVENT_EXIT,
	EVENT_POINT, /* a moment inside the calls; it is described as a call that has no exit */
	EVENT_LOST,
	EVENT_KILLED,	/* a signal ended a process */
	EVENT_GIVEN_UP, /* a function cost too much, and its later calls are not reported */
	EVENT_REPORT,	/* the summary so far is wanted */
	/* These two go only to the sinks of --span and --leaks, and have no time. */
	EVENT_THREAD_END,
	EVENT_EXEC,
	EVENT_END,
	EVENT_TICK, /* nothing more happened up to this time */
};

#define LOST_UNKNOWN UINT64_MAX

/* A call that ends `tail` does so before any tick that comes this long after its jump. */
#define TAIL_DELAY_NS (40 * MILLISECOND)

/* An event and all that it points to, but the function, last only while it is being emitted. */
struct event {
	enum event_type type;
	uint64_t time_ns;
	const struct call *call;       /* enter, exit, point */
	const struct backtrace *stack; /* enter, point, an exit that is alone; may be NULL */
	enum point_kind kind;	       /* point */
	const char *detail;	       /* a kernel point, as the kernel would print it */
	bool is_alone;		       /* enter, exit: the call's other event is not reported */
	enum call_end end;	       /* exit */
	const struct value *ret;       /* exit; may be NULL */
	const struct value *exception; /* exit: what unwound the call, if that is known */
	struct values after;	       /* exit: those that were read at the return */
	/* Of an exit, a point, or an entry that is alone: the values of --by and --total. */
	struct values by, totals;
	uint64_t cpu_ns; /* exit: for how much of the call its thread was running */
	bool has_cpu;
	const struct function *function; /* given up */
	uint64_t lost;			 /* lost (may be LOST_UNKNOWN), end */
	uint64_t calls;			 /* end */
	bool is_stand_in;  /* tick: a filter made it, and it says nothing of the calls that are open
			    */
	uint64_t epoch_ns; /* start: the time of day */
	pid_t pid;	   /* killed, thread end, exec */
	pid_t tid;	   /* thread end */
	const char *signal; /* killed: its name, such as SIGSEGV */
};

/* A stage that takes events: a filter or a format. It owns the stages after it. */
struct sink {
	void (*emit)(struct sink *sink, const struct event *event);
	void (*free)(struct sink *sink);
};

static inline void sink_emit(struct sink *sink, const struct event *event)
{
	sink->emit(sink, event);
}

static inline void sink_tick(struct sink *sink, uint64_t time_ns)
{
	sink_emit(sink,
		  &(struct event){ .type = EVENT_TICK, .time_ns = time_ns, .is_stand_in = true });
}

static inline void sink_free(struct sink *sink)
{
	if (sink)
		sink->free(sink);
}

/* A function that has no symbol goes by its address. */
static inline bool name_is_missing(const char *function)
{
	return !function || (function[0] == '0' && function[1] == 'x');
}

/* The same for the calls that nest in each other: those of one task, or else of one thread. */
static inline uint64_t call_lane(const struct call *call)
{
	if (!call->task)
		return (uint32_t)call->tid;
	return call->task * 0x9e3779b97f4a7c15u + (uint32_t)call->pid;
}

static inline bool event_has_call(const struct event *event)
{
	return event->type == EVENT_ENTER || event->type == EVENT_EXIT ||
	       event->type == EVENT_POINT;
}

static inline bool event_is_sample(const struct event *event)
{
	return event->type == EVENT_POINT && event->kind == POINT_SAMPLE;
}

/* It was not asked for by a pattern, and is not counted as a call. */
static inline bool event_is_background(const struct event *event)
{
	return event_is_sample(event) ||
	       (event->type == EVENT_POINT && event->kind == POINT_KERNEL);
}

/* Only then does the time of an exit give a duration: exact, or an upper bound if unwound. */
static inline bool event_has_duration(const struct event *event)
{
	return event->end == END_RETURN || event->end == END_UNWOUND;
}

static inline const char *call_end_name(enum call_end end)
{
	static const char *const names[] = {
		[END_RETURN] = "return",
		[END_TAIL] = "tail",
		[END_UNWOUND] = "unwound",
		[END_UNSEEN] = "unseen",
	};

	return names[end];
}

static inline const char *point_kind_name(enum point_kind kind)
{
	static const char *const names[] = {
		[POINT_LINE] = "line",	   [POINT_INSTRUCTION] = "instruction",
		[POINT_INLINE] = "inline", [POINT_USDT] = "usdt",
		[POINT_KERNEL] = "kernel", [POINT_SAMPLE] = "sample",
	};

	return names[kind];
}
