// SPDX-License-Identifier: GPL-2.0-or-later
#include "calls/cpu_time.h"

/* A thread that has an event twice reports each switch twice. */
void cpu_time_note_switch(struct calls *calls, const struct record *record)
{
	const struct process *process = map_get(&calls->processes, record->pid);
	struct thread *thread = process ? map_get(&process->threads, record->tid) : NULL;

	if (!thread || thread->is_off_cpu == record->is_switch_out)
		return;
	if (thread->is_off_cpu)
		thread->waited_ns += calls->now_ns - thread->switched_ns;
	thread->is_off_cpu = record->is_switch_out;
	thread->switched_ns = calls->now_ns;
}

void cpu_time_doubt(struct calls *calls)
{
	calls->doubted_era = calls->last_era;
}

static void warn_of_tasks(struct calls *calls)
{
	if (!calls->has_warned_of_tasks && calls->options.reporter)
		report(calls->options.reporter, REPORT_WARNING,
		       "--cpu is unavailable in goroutines and fibers, which share their threads");
	calls->has_warned_of_tasks = true;
}

struct cpu_clock cpu_time_read(struct calls *calls, struct thread *thread,
			       const struct stack *stack)
{
	if (thread->is_off_cpu || thread->era <= calls->doubted_era)
		thread->era = ++calls->last_era;
	thread->is_off_cpu = false;
	if (stack->kind != STACK_THREAD)
		warn_of_tasks(calls);
	if (stack->kind != STACK_THREAD || calls->open_gaps)
		return (struct cpu_clock){ 0 };
	return (struct cpu_clock){ calls->now_ns - thread->waited_ns, thread->era };
}
