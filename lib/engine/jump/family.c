// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/family.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "engine/jump/renames.h"

#define LOOK_EVERY_NS (20 * MILLISECOND)
/* Shares of the time between two looks, to keep utrace near idle. */
#define PROCESS_SHARE_NS (500 * MICROSECOND)
#define THREAD_SHARE_NS (50 * MICROSECOND)
/* LeakSanitizer asks for a tracer as the process exits, which is nothing to warn of. */
#define LINGERING_NS SECOND

static const char for_a_tracer[] = "has been let go for another tracer";

static struct space *space_of(const struct patched_thread *thread)
{
	return thread->process->space;
}

static size_t count_sharers(struct space *space, uint64_t thread_pointer, int change)
{
	size_t count = (uintptr_t)map_take(&space->sharers, thread_pointer) + change;

	if (count)
		map_put(&space->sharers, thread_pointer, (void *)count);
	return count;
}

static void take_pointer(struct jump_engine *jump, const struct patched_thread *thread)
{
	struct space *space = space_of(thread);
	bool is_alone = count_sharers(space, thread->thread_pointer, 1) == 1;

	space_name_thread(space, thread->thread_pointer, is_alone ? thread->tid : 0,
			  &jump->threads);
}

/* The child of a vfork has its parent's thread pointer, which then is the parent's alone again. */
static void give_up_pointer(struct jump_engine *jump, const struct patched_thread *thread,
			    bool lives_on)
{
	struct space *space = space_of(thread);
	size_t left = count_sharers(space, thread->thread_pointer, -1);

	if (!left && lives_on)
		space_name_thread(space, thread->thread_pointer, 0, &jump->threads);
	if (left != 1)
		return;
	map_each(slot, &jump->threads) {
		const struct patched_thread *other = slot->value;

		if (other != thread && space_of(other) == space &&
		    other->thread_pointer == thread->thread_pointer)
			space_name_thread(space, other->thread_pointer, other->tid, &jump->threads);
	}
}

void family_update_thread(struct jump_engine *jump, struct patched_thread *thread)
{
	uint64_t thread_pointer;

	if (!arch_thread_pointer(thread->tid, &thread_pointer) ||
	    thread_pointer == thread->thread_pointer)
		return;
	give_up_pointer(jump, thread, true);
	thread->thread_pointer = thread_pointer;
	take_pointer(jump, thread);
}

static void add_writer(struct shared_ring *ring, const struct patched_thread *thread)
{
	struct ring_writer writer = { thread->process->pid, thread->tid,
				      .is_ignored = thread->process->is_ignored };

	if (!ring)
		return;
	shared_ring_add_writer(ring, thread->tid, writer);
	shared_ring_add_writer(ring, thread->own_key, writer);
}

static void end_writer(struct shared_ring *ring, const struct patched_thread *thread)
{
	if (!ring)
		return;
	shared_ring_end_writer(ring, thread->tid, thread->tid, clock_now_ns());
	shared_ring_end_writer(ring, thread->own_key, thread->tid, clock_now_ns());
}

void family_join_ring(struct jump_engine *jump, const struct space *space, struct shared_ring *old)
{
	map_each(slot, &jump->threads) {
		struct patched_thread *thread = slot->value;

		if (space_of(thread) != space)
			continue;
		end_writer(old, thread);
		add_writer(space->ring, thread);
		thread->summons = NULL;
		if (!old)
			space_name_thread(space, thread->thread_pointer, thread->tid,
					  &jump->threads);
	}
}

static bool is_plain_go(const struct space *space)
{
	return space->files.count == 1 && space->files.items->binary->is_go;
}

/* Or each hit in a thread of such a program would take a system call, to learn whose it is. */
static void lend_pointer(const struct space *space, const struct patched_thread *maker, pid_t tid)
{
	const uint64_t lent = (uint64_t)0xff << 48; /* no memory is there */
	uint64_t inherited;

	if (maker && is_plain_go(space) && arch_thread_pointer(tid, &inherited) &&
	    inherited == maker->thread_pointer && (!inherited || (inherited & lent) == lent))
		arch_lend_thread_pointer(tid, lent | tid);
}

static struct patched_thread *add_thread(struct jump_engine *jump, struct patched_process *process,
					 pid_t tid, const struct patched_thread *maker)
{
	struct patched_thread *thread = NEW(struct patched_thread);
	long own_tid = process->has_our_ids ? tid : proc_own_tid(tid);

	*thread = (struct patched_thread){ .tid = tid,
					   .own_key = IS_OWN_TID | (own_tid & TID_MASK),
					   .process = process };
	/* A plain fork's child is not held, and has its parent's. */
	if (!arch_thread_pointer(tid, &thread->thread_pointer) && maker)
		thread->thread_pointer = maker->thread_pointer;
	process->thread_count++;
	map_put(&jump->threads, tid, thread);
	take_pointer(jump, thread);
	add_writer(process->space->ring, thread);
	return thread;
}

static void remove_thread(struct jump_engine *jump, struct patched_thread *thread)
{
	struct patched_process *process = thread->process;

	if (thread->summons)
		__atomic_store_n(thread->summons, 0, __ATOMIC_RELEASE);
	give_up_pointer(jump, thread, false);
	end_writer(process->space->ring, thread);
	free(map_take(&jump->threads, thread->tid));
	if (--process->thread_count)
		return;
	space_release(process->space);
	free(map_take(&jump->processes, process->pid));
}

static struct patched_process *add_process(struct jump_engine *jump, pid_t pid, struct space *space,
					   bool is_ignored)
{
	struct patched_process *process = NEW(struct patched_process);

	*process = (struct patched_process){ pid, space, .is_ignored = is_ignored };
	map_put(&jump->processes, pid, process);
	return process;
}

static void add_news(struct jump_engine *jump, const struct patched_thread *thread,
		     struct record record)
{
	record.pid = thread->process->pid;
	record.tid = thread->tid;
	if (!thread->process->is_ignored)
		ring_set_add_news(&jump->rings, record);
}

static void remove_threads(struct jump_engine *jump, const struct patched_process *process)
{
	AUTO(vector_free) VECTOR(struct patched_thread *) threads = { 0 };

	map_each(slot, &jump->threads) {
		if (!process || ((struct patched_thread *)slot->value)->process == process)
			vector_push(&threads, slot->value);
	}
	vector_each(thread, &threads)
		remove_thread(jump, *thread);
}

struct patched_thread *family_begin_program(struct jump_engine *jump, pid_t pid)
{
	const struct patched_process *before = map_get(&jump->processes, pid);
	struct space *space = space_new();
	bool is_exec = before, is_ignored = before && before->is_ignored;

	space->has_no_ticks = before && before->space->has_no_ticks;
	if (before)
		remove_threads(jump, before);

	struct patched_thread *thread =
		add_thread(jump, add_process(jump, pid, space, is_ignored), pid, NULL);

	if (is_exec)
		add_news(jump, thread, (struct record){ .kind = RECORD_EXEC });
	renames_note(jump, thread);
	return thread;
}

struct patched_process *family_attach(struct jump_engine *jump, pid_t pid,
				      const frozen_vector *threads)
{
	struct patched_process *process = add_process(jump, pid, space_new(), false);

	process->has_our_ids = proc_shares_pid_namespace(pid);
	process->space->has_run_on = true;
	vector_each(frozen, threads) {
		if (frozen->stop)
			renames_note(jump, add_thread(jump, process, frozen->tid, NULL));
	}
	return process;
}

static bool is_followed(const struct jump_engine *jump, const struct patched_thread *thread)
{
	return map_get(&jump->engine.options.target->tracees, thread->tid);
}

/* A new thread often has the stack, and so the thread pointer, of one that has only just ended. */
static void end_predecessors(struct jump_engine *jump, const struct patched_thread *thread)
{
	AUTO(vector_free) pid_vector ended = { 0 };

	if ((uintptr_t)map_get(&space_of(thread)->sharers, thread->thread_pointer) == 1)
		return;
	map_each(slot, &jump->threads) {
		const struct patched_thread *other = slot->value;

		if (other->process == thread->process && other->tid != other->process->pid &&
		    other->thread_pointer == thread->thread_pointer && !is_followed(jump, other) &&
		    !proc_lives_on(other->tid))
			vector_push(&ended, other->tid);
	}
	vector_each(tid, &ended)
		family_end_thread(jump, *tid, 0);
}

/* Its patches are unknown, so they are left to the janitor. */
static void take_in_orphan(struct jump_engine *jump, const struct patched_process *process)
{
	jump->is_janitor_needed = true;
	space_silence(process->pid, jump->run_id);
	if (!process->is_ignored && proc_lives_on(process->pid))
		jump_report(jump, REPORT_WARNING,
			    "process %d is not traced until its next exec, because the thread that "
			    "forked it was killed just then",
			    process->pid);
}

void family_add_thread(struct jump_engine *jump, pid_t parent, pid_t pid, pid_t tid)
{
	struct patched_process *process = map_get(&jump->processes, pid);
	const struct patched_thread *maker = map_get(&jump->threads, parent);

	/* A thread that was let go, and whose id has been used again. */
	if (map_get(&jump->threads, tid))
		family_end_thread(jump, tid, 0);
	if (pid == tid) {
		bool is_ignored = jump->engine.options.ignores_children;
		struct space *space = maker ? space_inherit(space_of(maker), pid) : space_new();

		process = add_process(jump, pid, space, is_ignored);
		process->is_restored = maker && maker->process->is_restored;
		process->is_vforked = space->users > 1;
		if (is_ignored && space->users == 1)
			space_set(space, is_ignored, true);
		space_spare_descriptor(space);
		if (!maker)
			take_in_orphan(jump, process);
	}
	if (!process)
		return;
	process->space->has_run_on |= pid != tid;
	lend_pointer(process->space, maker, tid);

	struct patched_thread *thread = add_thread(jump, process, tid, maker);

	if (maker && !process->is_ignored)
		add_news(jump, maker, (struct record){ RECORD_BIRTH, .birth = { pid, tid } });
	renames_note(jump, thread);
	if (jump_is_attached(jump))
		end_predecessors(jump, thread);
}

void family_end_thread(struct jump_engine *jump, pid_t tid, int status)
{
	struct patched_thread *thread = map_get(&jump->threads, tid);
	int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;

	if (!thread)
		return;
	add_news(jump, thread,
		 (struct record){ RECORD_END, .fatal_signal = signal,
				  .is_culprit = signal && thread->last_signal == signal });
	remove_thread(jump, thread);
}

void family_let_go(struct jump_engine *jump, struct patched_process *process)
{
	struct space *space = process->space;

	process->let_go_ns = clock_now_ns();
	if (!space->ring)
		return;
	space->ring->let_go = process->pid;
	space->ring->has_other_ids |=
		!process->has_our_ids && !proc_shares_pid_namespace(process->pid);
	/* Its children would have the patches too. */
	jump->is_janitor_needed |= !process->is_restored;
	if (space->users > 1)
		return;
	space_set(space, asks_tid, true);
	space_set(space, is_let_go, true);
}

static void warn_of_letting_go(struct jump_engine *jump, struct patched_process *process,
			       const char *cause)
{
	if (process->has_warned_of_letting_go || process->is_ignored || process->is_restored)
		return;
	process->has_warned_of_letting_go = true;
	jump_report(
		jump, REPORT_WARNING,
		"process %d %s; the files and programs that it loads from then on are not traced",
		process->pid, cause);
}

void family_lose(struct jump_engine *jump, struct patched_process *process, const char *cause)
{
	if (!process->let_go_ns)
		family_let_go(jump, process);
	warn_of_letting_go(jump, process, cause);
}

void family_give_to_tracer(struct jump_engine *jump, struct patched_process *process)
{
	family_let_go(jump, process);
	if (!mapped_files_has_leak_sanitizer(jump->engine.options.files, process->pid))
		warn_of_letting_go(jump, process, for_a_tracer);
}

void family_warn_of_set_uid(struct jump_engine *jump, const struct patched_process *process)
{
	if (!process->is_ignored)
		jump_report(jump, REPORT_WARNING,
			    "process %d is no longer traced, because it runs a set-uid program "
			    "(run as root)",
			    process->pid);
}

void family_note_unanswered(struct jump_engine *jump)
{
	bool has_any = false;

	vector_each(ring, &jump->rings.rings)
		has_any |= __atomic_exchange_n(&(*ring)->header->unanswered, 0, __ATOMIC_SEQ_CST);
	if (!has_any)
		return;
	map_each(slot, &jump->processes) {
		struct patched_process *process = slot->value;

		if (!process->let_go_ns && space_has_given_up(process->space))
			family_lose(jump, process, "has gone on without waiting for utrace");
	}
}

/* A first thread is there to be signalled until its whole process has been waited for. */
static bool has_ended(const struct patched_thread *thread)
{
	pid_t pid = thread->process->pid;

	return thread->tid == pid ? !proc_live_thread(pid)
				  : tgkill(pid, thread->tid, 0) != 0 && errno == ESRCH;
}

void family_look_after_let_go(struct jump_engine *jump)
{
	AUTO(vector_free) pid_vector ended = { 0 };

	if (clock_now_ns() < jump->next_look_ns)
		return;
	jump->next_look_ns = clock_now_ns() + LOOK_EVERY_NS +
			     jump->processes.count * PROCESS_SHARE_NS +
			     jump->threads.count * THREAD_SHARE_NS;
	map_each(slot, &jump->threads) {
		struct patched_thread *thread = slot->value;
		uint64_t let_go_ns = thread->process->let_go_ns;

		if (!let_go_ns && (!jump_is_attached(jump) || is_followed(jump, thread)))
			continue;
		if (has_ended(thread))
			vector_push(&ended, thread->tid);
		else if (let_go_ns && clock_now_ns() - let_go_ns >= LINGERING_NS)
			warn_of_letting_go(jump, thread->process, for_a_tracer);
	}
	vector_each(tid, &ended)
		family_end_thread(jump, *tid, 0);
}

bool family_has_threads(const struct jump_engine *jump)
{
	map_each(slot, &jump->processes) {
		if (!((const struct patched_process *)slot->value)->is_ignored)
			return true;
	}
	return false;
}

void family_free(struct jump_engine *jump)
{
	/* Nothing more is to be written into them. */
	map_each(slot, &jump->processes)
		close_by_scope(&((struct patched_process *)slot->value)->space->memory);
	remove_threads(jump, NULL);
	map_free(&jump->threads);
	map_free(&jump->processes);
}
