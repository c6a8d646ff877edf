// SPDX-License-Identifier: GPL-2.0-or-later
/* The jump engine's state, for this folder only. */
#pragma once

#include "engine/engine.h"
#include "engine/jump/hit_meter.h"
#include "engine/jump/space.h"
#include "recorder/watched_calls.h"

struct patched_process {
	pid_t pid;
	struct space *space;
	unsigned thread_count;
	bool is_ignored;    /* a child, with --no-follow */
	uint64_t let_go_ns; /* since when it has not been under ptrace; or 0 */
	bool is_patched;    /* by an attach */
	bool is_vforked;    /* it runs in its parent's memory */
	bool has_our_ids;   /* it is known to be in utrace's PID namespace */
	bool is_restored;
	bool has_warned_of_letting_go;
	bool has_warned_of_trimming;
};

struct patched_thread {
	pid_t tid;
	uint32_t own_key; /* IS_OWN_TID, and its id in its own PID namespace */
	struct patched_process *process;
	uint64_t thread_pointer;
	int last_signal;
	uint32_t *summons;   /* where it waits for an answer; or NULL */
	unsigned calls_left; /* to stop at, while it is on its way to a watched one */
	bool was_diverted;   /* by a signal on that way, so it makes them all */
	bool is_in_call;
	enum watched_call call;
	bool awaits_segments; /* of a file that it is loading */
	struct comm comm;
	uint64_t born_ns;
	uint64_t looked_ns; /* when its name was last read */
};

struct jump_engine {
	struct engine engine;
	struct follow_observer observer;
	uint64_t run_id;
	int janitor;
	bool has_stopped;
	bool is_janitor_needed;	  /* a process may still have patches */
	bool may_make_calls;	  /* the recorder's, under utrace's own seccomp filters */
	bool finds_children;	  /* see forked_child.h */
	bool reads_thread_locals; /* some site does */
	struct ring_set rings;
	struct hit_meter meter;
	struct arena formats;
	struct map files;     /* binary -> struct file_stubs */
	struct map processes; /* by pid */
	struct map threads;   /* by tid */
	struct map warned;    /* of files that could not be patched, or that slow a process */
	size_t open_files;    /* after the last look for deleted ones */
	uint64_t next_look_ns;
	uint64_t trimming_ns; /* since when some process has had refused sites; or 0 */
	uint64_t next_trim_ns;
	uint64_t named_ns; /* the records up to this time may have been read, with their names */
};

static inline struct jump_engine *jump_of(const struct engine *engine)
{
	return (struct jump_engine *)engine;
}

/* Then its processes are under ptrace only for the calls that they summon utrace to. */
static inline bool jump_is_attached(const struct jump_engine *jump)
{
	return !jump->engine.options.has_command;
}

#define jump_report(jump, ...) report((jump)->engine.options.reporter, __VA_ARGS__)
