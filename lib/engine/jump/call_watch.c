// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/call_watch.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/ptrace.h>

#include "arch/injection.h"
#include "arch/restart.h"
#include "arch/system_call.h"
#include "engine/jump/detach.h"
#include "engine/jump/family.h"
#include "engine/jump/forked_child.h"
#include "engine/jump/mapped_code.h"
#include "engine/jump/patching.h"
#include "engine/jump/renames.h"
#include "process/seccomp.h"
#include "process/set_uid.h"
#include "process/stop.h"

enum {
	/* A signal handler may come between the summons and the call, and may never return. */
	CALLS_AFTER_SUMMONS = 1000,
	RESTORE_TRIES = 200,
};

static void answer(uint32_t *summons)
{
	__atomic_store_n(summons, 0, __ATOMIC_RELEASE);
	syscall(SYS_futex, summons, FUTEX_WAKE, INT_MAX);
}

static uint32_t key_of(const uint32_t *summons)
{
	return __atomic_load_n(summons, __ATOMIC_ACQUIRE) & ~SUMMONS_FLAGS;
}

static void take_summons(struct jump_engine *jump, const struct shared_ring *ring, uint32_t *slot)
{
	uint32_t summons = __atomic_load_n(slot, __ATOMIC_ACQUIRE), key = summons & ~SUMMONS_FLAGS;
	bool is_taken = false;

	if (!key)
		return;
	/* Threads of different PID namespaces may have one key, and then each is stopped. */
	for (const struct ring_writer *writer = map_get(&ring->writers, key); writer;
	     writer = writer->next) {
		struct patched_thread *thread = map_get(&jump->threads, writer->tid);

		if (!thread || thread->process->space->ring != ring || thread->process->let_go_ns)
			continue;
		if (summons & HAS_FORKED)
			forked_child_take_in(jump, thread);
		if (summons == (key | HAS_FORKED))
			continue;
		if (thread->summons || follow_interrupt(jump->engine.options.target,
							thread->process->pid, thread->tid))
			thread->summons = thread->summons ?: slot;
		else if (proc_status_number(thread->tid, "TracerPid") > 0)
			family_give_to_tracer(jump, thread->process);
		else if (proc_lives_on(thread->tid))
			family_lose(jump, thread->process,
				    "may no longer be stopped (run as root)");
		is_taken |= !!thread->summons;
	}
	/* A signal handler may have added to it, and has then rung again. */
	if (!is_taken && __atomic_compare_exchange_n(slot, &summons, 0, false, __ATOMIC_RELEASE,
						     __ATOMIC_RELAXED))
		syscall(SYS_futex, slot, FUTEX_WAKE, INT_MAX);
}

void call_watch_take_summons(struct jump_engine *jump)
{
	family_note_unanswered(jump);
	if (jump->engine.options.target->takes_no_more)
		return;
	vector_each(ring, &jump->rings.rings) {
		uint32_t bell = __atomic_load_n(&(*ring)->header->bell, __ATOMIC_ACQUIRE);

		for (size_t i = 0; bell != (*ring)->bell_heard && i < MAX_SUMMONS; i++)
			take_summons(jump, *ring, &(*ring)->header->summons[i]);
		(*ring)->bell_heard = bell;
	}
}

static void find_summons(struct patched_thread *thread, uint32_t key)
{
	const struct shared_ring *ring = thread->process->space->ring;
	uint32_t *slot = ring ? ring_summons_slot(ring->header, key) : NULL;

	if (slot && !thread->summons && key_of(slot) == key &&
	    !(__atomic_load_n(slot, __ATOMIC_ACQUIRE) & HAS_FORKED))
		thread->summons = slot;
}

/* Its handler may make a watched call too, as glibc's does for another thread's setuid. */
void call_watch_note_signal(struct patched_thread *thread)
{
	find_summons(thread, thread->tid);
	find_summons(thread, thread->own_key);
	thread->was_diverted = thread->summons || thread->calls_left;
	if (thread->calls_left == 1)
		thread->calls_left = CALLS_AFTER_SUMMONS;
}

/* Each further stop is a time in which the end of a child would wake some other thread. */
void call_watch_note_birth(const struct jump_engine *jump, struct patched_thread *maker)
{
	if (!jump_is_attached(jump) || maker->was_diverted || maker->process->space->hides_calls)
		return;
	maker->call = WATCHED_NOT;
	maker->is_in_call = false;
	maker->calls_left = 0;
}

void call_watch_note_release(struct jump_engine *jump)
{
	map_each(slot, &jump->threads) {
		const struct patched_thread *thread = slot->value;

		if (thread->calls_left || thread->is_in_call || thread->process->space->hides_calls)
			family_lose(jump, thread->process, "has been let go for the suspension");
	}
}

/* A signal that came before the thread was seized has not been seen. */
static bool is_in_handler(const struct patched_thread *thread)
{
	struct user_regs_struct registers;

	return (__atomic_load_n(thread->summons, __ATOMIC_ACQUIRE) & IS_NESTED) ||
	       (stop_get_registers(thread->tid, &registers) &&
		!space_is_in_stubs(thread->process->space, arch_pc(&registers)));
}

enum follow_pace call_watch_resume(struct jump_engine *jump, struct patched_thread *thread)
{
	struct patched_process *process = thread->process;

	if (thread->summons) {
		bool is_elsewhere = jump_is_attached(jump) && is_in_handler(thread);

		answer(TAKE(thread->summons));
		/* Any process on the ring can post its id. */
		if (is_elsewhere && !space_is_in(process->space, thread->tid)) {
			family_lose(jump, process, "runs another program");
			return FOLLOW_DETACHED;
		}
		thread->was_diverted |= is_elsewhere;
		thread->calls_left = CALLS_AFTER_SUMMONS;
	}
	if (thread->calls_left || thread->is_in_call || thread->awaits_segments ||
	    process->space->hides_calls)
		return FOLLOW_EVERY_CALL;
	/* A vfork child may be unable to say who it is, and so to summon utrace for its exec. */
	return jump_is_attached(jump) && !process->is_vforked ? FOLLOW_DETACHED : FOLLOW_COASTING;
}

/* The kernel gives up a fork for a stop, and then goes back to the system call's instruction. */
static bool is_past_hook(const struct jump_engine *jump, const struct patched_thread *thread)
{
	struct user_regs_struct registers;

	if (!stop_get_registers(thread->tid, &registers))
		return false;
	return arch_is_in_call(&registers)
		       ? arch_call_result(&registers) == -KERNEL_ERESTARTNOINTR
		       : patching_is_hooked(jump, thread->process->space, arch_pc(&registers));
}

void call_watch_thaw(struct jump_engine *jump, frozen_vector *threads)
{
	vector_each(frozen, threads) {
		struct patched_thread *thread = map_get(&jump->threads, frozen->tid);

		if (!thread || !(thread->process->space->hides_calls || is_past_hook(jump, thread)))
			continue;
		thread->calls_left = 1;
		follow_adopt(jump->engine.options.target, frozen->tid);
		frozen->stop = STOP_NONE;
	}
	freeze_let_go(threads);
}

static bool is_among(long number, const long *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (numbers[i] == number)
			return true;
	}
	return false;
}

/* On x86-64 a call's number is where its result will be. */
static bool is_at_watched_call(pid_t tid, const struct user_regs_struct *registers)
{
	static const long family[] = { FAMILY_NUMBERS }, watched[] = { WATCHED_NUMBERS };
	long number = arch_call_result(registers);

	if (!is_among(number, family, COUNT_OF(family)) &&
	    !is_among(number, watched, COUNT_OF(watched)))
		return false;

	long word = ptrace(PTRACE_PEEKTEXT, tid, arch_pc(registers), NULL);

	return memcmp(&word, arch_system_call.bytes, arch_system_call.size) == 0;
}

/* As is_past_hook(), but with no hooks to look up yet, so by the number of the call. */
bool call_watch_may_keep(const frozen_vector *threads)
{
	struct user_regs_struct registers;

	vector_each(thread, threads) {
		if (thread->stop && stop_get_registers(thread->tid, &registers) &&
		    (arch_is_in_call(&registers)
			     ? arch_call_result(&registers) == -KERNEL_ERESTARTNOINTR
			     : is_at_watched_call(thread->tid, &registers)))
			return true;
	}
	return false;
}

void call_watch_take_over(struct jump_engine *jump, const frozen_vector *threads)
{
	vector_each(frozen, threads) {
		struct patched_thread *thread = map_get(&jump->threads, frozen->tid);

		if (thread && thread->process->space->hides_calls &&
		    follow_interrupt(jump->engine.options.target, thread->process->pid,
				     thread->tid))
			thread->calls_left = 1;
	}
}

static bool is_seccomp(enum watched_call call)
{
	return call == WATCHED_FILTER || call == WATCHED_STRICT_MODE;
}

static void let_go_for_privileges(struct jump_engine *jump, struct patched_process *process)
{
	family_warn_of_set_uid(jump, process);
	process->has_warned_of_letting_go = true;
	follow_let_go(jump->engine.options.target, process->pid);
	family_let_go(jump, process);
}

/* A hook does most of this itself, but there may be none. */
static void begin(struct jump_engine *jump, struct patched_thread *thread,
		  const struct system_call *call)
{
	struct address_range patched[MAX_PATCHED_RANGES];
	struct space *space = thread->process->space;

	thread->call = watched_call_of(call->number, call->args, patched,
				       space_list_patched(space, patched));
	if (is_seccomp(thread->call))
		space_set(space, is_sandboxed, true);
	if (thread->call == WATCHED_NO_TICKS || thread->call == WATCHED_STRICT_MODE)
		space_set(space, asks_time, true);
	if (thread->call == WATCHED_NO_DUMP && geteuid() != 0)
		space_set(space, asks_tid, true);
	if (thread->call == WATCHED_EXEC && set_uid_would_be_lost(thread->tid, call->args[0]))
		let_go_for_privileges(jump, thread->process);
}

/* Libraries try seccomp with bad arguments, to learn what the kernel has. */
static void end_seccomp(struct jump_engine *jump, const struct patched_thread *thread,
			bool has_worked)
{
	struct space *space = thread->process->space;

	if (!has_worked && !space->is_sandboxed)
		space_set(space, is_sandboxed, false);
	if (has_worked && !space->is_sandboxed)
		jump_report(
			jump, REPORT_DETAIL,
			"process %d has installed a seccomp filter, so its stubs make no system calls",
			thread->process->pid);
	space->is_sandboxed |= has_worked;
}

/* With no clock and no system call, a hit cannot be recorded. */
void call_watch_warn_if_blind(struct jump_engine *jump, const struct patched_process *process)
{
	const struct space *space = process->space;

	if (space->is_sandboxed && !process->is_ignored &&
	    (space->has_no_ticks || !jump->rings.clock.is_usable || !arch_reads_thread_pointer()))
		jump_report(
			jump, REPORT_WARNING,
			"the calls of process %d are lost from now on: under its seccomp filter, "
			"its stubs cannot tell the time or the thread",
			process->pid);
}

static void change_user(struct jump_engine *jump, struct patched_thread *thread)
{
	struct space *space = thread->process->space;
	struct shared_ring *old = space->ring;
	AUTO(borrow_end) struct borrowed *borrowed = NULL;
	struct error err;

	/* A child that shares its parent's memory can read all of that anyway. */
	if (!old || space->users > 1 || space->uid == proc_status_number(thread->tid, "Uid"))
		return;
	if (borrow_begin(thread->tid, follow_options, &borrowed, &err) &&
	    space_change_ring(space, &jump->rings, borrowed, &err))
		family_join_ring(jump, space, old);
	else if (proc_lives_on(thread->tid))
		jump_report(
			jump, REPORT_WARNING,
			"process %d has changed its user, and cannot be given a ring of its own: %s",
			thread->process->pid, err.text);
}

/* It is about to write over code that may be a jump, or that a stub has a copy of. */
static void give_code_back(struct jump_engine *jump, struct patched_process *process)
{
	if (!process->is_ignored)
		jump_report(
			jump, REPORT_WARNING,
			"process %d is no longer traced, because it has made patched code writable",
			process->pid);
	for (int try = 0; !detach_process(jump, process) && !process->is_restored; try++) {
		if (try == RESTORE_TRIES) {
			jump_report(jump, REPORT_WARNING,
				    "process %d could not be stopped, and keeps its patches",
				    process->pid);
			return;
		}
		usleep(MILLISECOND / MICROSECOND);
	}
	family_let_go(jump, process);
}

static void end(struct jump_engine *jump, struct patched_thread *thread, bool has_worked)
{
	enum watched_call call = thread->call;
	struct space *space = thread->process->space;

	thread->call = WATCHED_NOT;
	if (call != WATCHED_NOT && !thread->was_diverted)
		thread->calls_left = 0;
	else if (thread->calls_left)
		thread->calls_left--;
	thread->was_diverted &= thread->calls_left > 0;
	if (is_seccomp(call))
		end_seccomp(jump, thread, has_worked);
	if (!has_worked)
		return;
	space->has_no_ticks |= call == WATCHED_NO_TICKS || call == WATCHED_STRICT_MODE;
	if (is_seccomp(call) || call == WATCHED_NO_TICKS)
		call_watch_warn_if_blind(jump, thread->process);
	if (call == WATCHED_RENAME)
		renames_note(jump, thread);
	if (call == WATCHED_USER)
		change_user(jump, thread);
	if (call == WATCHED_REWRITE)
		give_code_back(jump, thread->process);
}

/* Shared pages can be neither made writable, nor restored without a system call. */
static void unshare_pages(const struct jump_engine *jump, const struct patched_thread *thread)
{
	if (jump_is_attached(jump) && (thread->call == WATCHED_REWRITE ||
				       (is_seccomp(thread->call) && !seccomp_can_suspend())))
		mapped_code_unshare_all(thread->tid, follow_options);
}

void call_watch_note(struct jump_engine *jump, struct patched_thread *thread,
		     const struct system_call *call)
{
	bool was_in_call = thread->is_in_call;

	thread->is_in_call = !call->has_ended;
	if (!call->has_ended) {
		begin(jump, thread, call);
		/* That puts the call off, so it begins twice. */
		if (!was_in_call)
			unshare_pages(jump, thread);
		return;
	}
	family_update_thread(jump, thread);
	if (thread->awaits_segments && call->number == SYS_mmap && thread->call != WATCHED_CODE)
		patching_update_or_warn(jump, thread);
	/* A loader is done with a file when it closes it. */
	thread->awaits_segments &= call->number != SYS_close;
	/* It will be made again, and no hook comes before that. */
	if (call->result == -KERNEL_ERESTARTNOINTR)
		thread->call = WATCHED_NOT;
	else if (was_in_call)
		end(jump, thread, call->result >= 0);
}
