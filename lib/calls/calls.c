// SPDX-License-Identifier: GPL-2.0-or-later
#include "calls/calls.h"

#include "base/text.h"
#include "calls/cpu_time.h"
#include "calls/given_up.h"
#include "calls/open_frames.h"
#include "calls/pair.h"
#include "calls/returns.h"
#include "calls/short_cut.h"
#include "calls/threads.h"

struct calls *calls_new(struct calls_options options, struct sink *sink)
{
	struct calls *calls = NEW(struct calls);

	*calls = (struct calls){ .options = options,
				 .sink = sink,
				 .scopes.patterns = options.scopes,
				 .entry.type = EVENT_ENTER,
				 .exit.type = EVENT_EXIT };
	return calls;
}

static void ignore(struct sink *sink, const struct event *event)
{
	(void)sink;
	(void)event;
}

void calls_free(struct calls *calls)
{
	struct sink nowhere = { .emit = ignore };

	calls->sink = &nowhere;
	threads_end_all(calls);
	open_frames_free_spares(calls);
	arena_free(&calls->caught_arena);
	vector_free(&calls->waiting);
	vector_free(&calls->switches);
	vector_free(&calls->given_up);
	vector_free(&calls->tail_callers);
	map_free(&calls->known_tail_callers);
	function_set_free(&calls->scopes);
	map_free(&calls->reloaded);
	free(calls);
}

/* Time never runs backwards, not even for a record that its CPU was slow to finish. */
static void set_clock(struct calls *calls, uint64_t time_ns)
{
	if (time_ns > calls->options.start_ns + calls->now_ns)
		calls->now_ns = time_ns - calls->options.start_ns;
}

static void set_time(struct calls *calls, uint64_t time_ns)
{
	set_clock(calls, time_ns);
	while (calls->switches.count && calls->switches.items[0] <= time_ns) {
		vector_remove(&calls->switches, 0);
		given_up_reach(calls, time_ns);
		threads_each_stack(calls, returns_review);
	}
}

void calls_expect_switch(struct calls *calls, uint64_t time_ns)
{
	vector_push(&calls->switches, time_ns);
}

void calls_expect_given_up(struct calls *calls, const struct give_up *give_up, uint64_t time_ns)
{
	vector_each(traced, &give_up->functions)
		vector_push(&calls->given_up, *traced);
	vector_each(site, &give_up->helpers) {
		if (site_has_hook(*site) && !calls->unhooked_ns)
			calls->unhooked_ns = time_ns;
	}
	calls_expect_switch(calls, time_ns);
}

const tail_caller_vector *calls_tail_callers(const struct calls *calls)
{
	return &calls->tail_callers;
}

static void show_loss(struct calls *calls, uint64_t lost)
{
	calls->lost_shown += lost == LOST_UNKNOWN ? 0 : lost;
	sink_emit(calls->sink,
		  &(struct event){ .type = EVENT_LOST, .time_ns = calls->now_ns, .lost = lost });
}

static void add_point(struct calls *calls, const struct record *record)
{
	struct stack *stack = threads_of(calls, record)->current;
	struct frame *frame = open_frames_new(calls);

	frame->call.pid = record->pid;
	frame->call.tid = record->tid;
	if (record->comm)
		frame->call.comm = *record->comm;
	/* A kernel event can come while its thread is being switched. */
	calls->cpu_clock = (struct cpu_clock){ 0 };
	open_frames_pop_unconfirmed(calls, stack);
	open_frames_emit_point(calls, stack, frame, record);
}

static __attribute__((noinline)) bool add_any(struct calls *calls, const struct record *record)
{
	set_time(calls, record->time_ns);
	switch (record->kind) {
	case RECORD_HIT:
		return pair_hit(calls, record);
	case RECORD_POINT:
		add_point(calls, record);
		break;
	case RECORD_END:
		threads_end(calls, record->pid, record->tid);
		break;
	case RECORD_EXEC:
		threads_exec(calls, record->pid);
		break;
	case RECORD_LOST:
		calls->open_gaps++;
		show_loss(calls, record->lost);
		threads_doubt(calls);
		cpu_time_doubt(calls);
		break;
	case RECORD_RESUMED:
		calls->open_gaps--;
		threads_doubt(calls);
		cpu_time_doubt(calls);
		break;
	case RECORD_BIRTH:
		threads_fork(calls, record->pid, record->birth.pid);
		break;
	case RECORD_SWITCH:
		cpu_time_note_switch(calls, record);
		break;
	case RECORD_RENAME:
	case RECORD_MAP:
	case RECORD_RAW:
		break;
	}
	return true;
}

bool calls_add(struct calls *calls, const struct record *record)
{
	if (record->kind != RECORD_HIT || calls->switches.count)
		return add_any(calls, record);
	set_clock(calls, record->time_ns);
	return short_cut_hit(calls, record);
}

bool calls_has_process(const struct calls *calls, pid_t pid)
{
	return map_get(&calls->processes, pid);
}

const struct function *calls_innermost(const struct calls *calls, pid_t pid, pid_t tid)
{
	const struct process *process = map_get(&calls->processes, pid);
	const struct thread *thread = process ? map_get(&process->threads, tid) : NULL;
	const struct frame *top = thread ? stack_top(thread->current) : NULL;

	return top ? &top->traced->function : NULL;
}

void calls_add_death(struct calls *calls, pid_t pid, const char *signal)
{
	sink_emit(calls->sink, &(struct event){ .type = EVENT_KILLED,
						.time_ns = calls->now_ns,
						.pid = pid,
						.signal = signal });
}

void calls_advance(struct calls *calls, uint64_t time_ns)
{
	set_time(calls, time_ns);
	open_frames_expire(calls);
	sink_emit(calls->sink, &(struct event){ .type = EVENT_TICK, .time_ns = calls->now_ns });
}

void calls_finish(struct calls *calls, uint64_t lost)
{
	if (lost > calls->lost_shown)
		show_loss(calls, lost - calls->lost_shown);
	threads_end_all(calls);
	if (calls->untested && calls->options.reporter)
		report(calls->options.reporter, REPORT_WARNING,
		       "%ju call%s had no result to test (tail call, or no return seen): left out by --if",
		       (uintmax_t)calls->untested, plural(calls->untested));
	sink_emit(calls->sink, &(struct event){
				       .type = EVENT_END,
				       .time_ns = calls->now_ns,
				       .lost = calls->lost_shown,
			       });
}
