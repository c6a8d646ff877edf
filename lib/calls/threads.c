// SPDX-License-Identifier: GPL-2.0-or-later
#include "calls/threads.h"

#include "calls/open_frames.h"
#include "calls/stacks.h"

struct thread *threads_look_up(struct calls *calls, const struct record *record)
{
	struct process *process = map_get(&calls->processes, record->pid);

	if (!process) {
		process = NEW(struct process);
		process->pid = record->pid;
		map_put(&calls->processes, record->pid, process);
	}

	struct thread *thread = map_get(&process->threads, record->tid);

	if (!thread) {
		thread = NEW(struct thread);
		*thread = (struct thread){ .pid = record->pid,
					   .tid = record->tid,
					   .process = process,
					   .current = &thread->own_stack };
		map_put(&process->threads, record->tid, thread);
	}
	return calls->recent_threads[(unsigned)thread->tid % RECENT_THREADS] = thread;
}

static void end_thread(struct calls *calls, struct thread *thread, enum call_end end)
{
	open_frames_end_stack(calls, &thread->own_stack, end);
	calls->recent_threads[(unsigned)thread->tid % RECENT_THREADS] = NULL;
	free(thread);
}

static void end_process(struct calls *calls, struct process *process, enum call_end end)
{
	stacks_end_all(calls, process, end);
	map_each(item, &process->threads)
		end_thread(calls, item->value, end);
	map_free(&process->threads);
	map_free(&process->loops);
	map_free(&process->confirmed);
	free(process);
}

void threads_end(struct calls *calls, pid_t pid, pid_t tid)
{
	struct process *process = map_get(&calls->processes, pid);

	if (!process && tid == pid)
		map_take(&calls->reloaded, pid);
	if (!process)
		return;

	struct thread *thread = map_take(&process->threads, tid);

	/* Otherwise it ended with its process, and nothing was unwound. */
	if (thread)
		end_thread(calls, thread,
			   thread->is_exiting || (process->cancels_threads && tid != pid)
				   ? END_UNWOUND
				   : END_UNSEEN);
	process->has_lost_leader |= tid == pid;
	if (process->threads.count || !process->has_lost_leader)
		return;
	end_process(calls, map_take(&calls->processes, pid), END_UNSEEN);
	map_take(&calls->reloaded, pid);
}

void threads_exec(struct calls *calls, pid_t pid)
{
	struct process *process = map_take(&calls->processes, pid);

	if (process)
		end_process(calls, process, END_UNWOUND);
	map_add(&calls->reloaded, pid);
}

void threads_fork(struct calls *calls, pid_t parent, pid_t child)
{
	if (map_get(&calls->reloaded, parent))
		map_add(&calls->reloaded, child);
	else
		map_take(&calls->reloaded, child);
}

/*
 * If a call's return and the next call's entry were both lost, that call's return would be taken
 * for the first one's. Only functions that run once are safe from this.
 */
static void doubt_stack(struct calls *calls, struct stack *stack)
{
	size_t safe = 0;

	for (; safe < stack->frames.count && stack->frames.items[safe]->traced->is_outermost;
	     safe++)
		stack->frames.items[safe]->is_doubtful = true;
	while (stack->frames.count > safe)
		open_frames_pop(calls, stack, END_UNSEEN, NULL);
}

void threads_each_stack(struct calls *calls, void (*visit)(struct calls *, struct stack *))
{
	map_each(each, &calls->processes) {
		struct process *process = each->value;

		stacks_each(calls, process, visit);
		map_each(item, &process->threads)
			visit(calls, &((struct thread *)item->value)->own_stack);
	}
}

void threads_doubt(struct calls *calls)
{
	map_each(item, &calls->processes)
		map_free(&((struct process *)item->value)->loops);
	threads_each_stack(calls, doubt_stack);
}

void threads_end_all(struct calls *calls)
{
	map_each(item, &calls->processes)
		end_process(calls, item->value, END_UNSEEN);
	map_free(&calls->processes);
}
