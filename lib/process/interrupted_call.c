// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/interrupted_call.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "arch/continuation.h"
#include "arch/hit.h"
#include "arch/injection.h"
#include "arch/restart.h"
#include "arch/system_call.h"
#include "base/clock.h"
#include "process/maps.h"
#include "process/proc.h"
#include "process/seccomp.h"
#include "process/stop.h"
#include "process/transfer.h"
#include "process/vdso_place.h"

enum {
	STACK_ALIGNMENT = 16
};

/* What goes on the thread's stack. */
struct call_rest {
	struct continuation_frame frame;
	union {
		struct transfer_rest transfer;
		struct timespec timeout;
	};
};

struct continuation {
	pid_t tid;
	struct ended_call call; /* its arguments become those of the rest */
	struct call_rest rest;
	uint64_t address; /* of that */
};

/* The waits that the kernel does not restart with the time that is left. */
static const struct timed_wait {
	long number;
	int timeout_argument;
	bool is_in_ms; /* and not a pointer */
} timed_waits[] = {
#ifdef SYS_epoll_wait
	{ SYS_epoll_wait, 3, true },
#endif
	{ SYS_epoll_pwait, 3, true },	   { SYS_epoll_pwait2, 3, false },
	{ SYS_rt_sigtimedwait, 2, false }, { SYS_semtimedop, 3, false },
	{ SYS_io_getevents, 4, false },
};

static bool is_interruption(long result)
{
	return result == -EINTR || result == -KERNEL_ERESTARTSYS ||
	       result == -KERNEL_ERESTARTNOHAND;
}

static bool read_timeout(const struct continuation *next, const struct timed_wait *wait,
			 uint64_t *out_ns)
{
	uint64_t argument = next->call.args[wait->timeout_argument];
	struct timespec timeout;

	if (wait->is_in_ms) {
		*out_ns = (uint32_t)argument * MILLISECOND;
		return (int)argument > 0;
	}
	if (!argument || !proc_read_memory(next->tid, argument, &timeout, sizeof(timeout)))
		return false;
	*out_ns = timeout.tv_sec * SECOND + timeout.tv_nsec;
	return (uint64_t)timeout.tv_sec <= UINT32_MAX;
}

/* Nothing tells when the wait began, so its time counts from the first signal. */
static bool shorten_wait(struct continuation *next)
{
	const struct timed_wait *wait = timed_waits, *end = timed_waits + COUNT_OF(timed_waits);
	struct continuation_frame *frame = &next->rest.frame;
	uint64_t now_ns = clock_now_ns(), timeout_ns;

	while (wait < end && wait->number != next->call.number)
		wait++;
	if (wait == end || !read_timeout(next, wait, &timeout_ns))
		return false;
	frame->deadline_ns = frame->deadline_ns ?: now_ns + timeout_ns;

	uint64_t left_ns = MAX(frame->deadline_ns, now_ns) - now_ns;

	next->rest.timeout =
		(struct timespec){ (time_t)(left_ns / SECOND), (long)(left_ns % SECOND) };
	next->call.args[wait->timeout_argument] =
		wait->is_in_ms ? howmany(left_ns, MILLISECOND)
			       : next->address + offsetof(struct call_rest, timeout);
	return true;
}

static bool skip_done(struct continuation *next)
{
	next->rest.frame.done = next->call.result;
	return transfer_skip_done(next->tid, &next->call,
				  next->address + offsetof(struct call_rest, transfer),
				  &next->rest.transfer);
}

/* It lies before the routine of borrow.h. 0 if there is no vDSO. */
static uint64_t routine_address(pid_t tid)
{
	struct range vdso;

	return vdso_place_find(tid, &vdso) ? vdso.end - arch_routine_size - CONTINUATION_SIZE : 0;
}

/* How far into the routine's system call the thread is, or -1. Most need no look at /proc. */
static int offset_in_routine(pid_t tid, uint64_t pc)
{
	uint64_t offset = (pc + arch_routine_size + CONTINUATION_SIZE) % getpagesize();

	return offset <= arch_system_call.size && pc - offset == routine_address(tid) ? (int)offset
										      : -1;
}

/* As the routine would. False if the rest of the call has ended by itself, and not for a signal. */
static bool leave_routine(pid_t tid, struct user_regs_struct *registers, bool has_begun,
			  uint64_t *deadline_ns)
{
	long result = has_begun ? arch_call_result(registers) : -EINTR;
	struct continuation_frame frame;

	if (!proc_read_memory(tid, arch_stack_pointer(registers), &frame, sizeof(frame)))
		return false;
	*deadline_ns = frame.deadline_ns;
	arch_leave_continuation(registers, &frame,
				frame.done		  ? (long)frame.done + MAX(result, 0)
				: is_interruption(result) ? -KERNEL_ERESTARTNOHAND
							  : result);
	return stop_set_registers(tid, registers) && (result > 0 || is_interruption(result));
}

/* A filter may go by the address of a call. */
static bool passes_seccomp(const struct continuation *next)
{
	struct filtered_call call = { next->call.number, .known_args = 0x3f };
	AUTO(seccomp_query_free) struct seccomp_query query = { &call, .count = 1 };

	memcpy(call.args, next->call.args, sizeof(call.args));
	return seccomp_is_inherited(next->tid) || seccomp_query_thread(&query, next->tid);
}

/* The read comes first, since a write through /proc would go into a guard page too. */
static bool write_rest(const struct continuation *next, uint64_t routine)
{
	AUTO(close) int memory = maps_open_memory(next->tid, O_RDWR);
	struct call_rest before;

	return proc_read_memory(next->tid, next->address, &before, sizeof(before)) &&
	       pwrite(memory, arch_continuation, CONTINUATION_SIZE, (off_t)routine) ==
		       CONTINUATION_SIZE &&
	       pwrite(memory, &next->rest, sizeof(next->rest), (off_t)next->address) ==
		       sizeof(next->rest);
}

/* A signal with a handler would have ended the call anyway, and the program may count on that. */
static bool is_undisturbed(pid_t tid, int signal)
{
	uint64_t pending, ignored = proc_ignored_signals(tid, &pending), blocked = 0;

	if (signal)
		return ignored >> (signal - 1) & 1;
	ptrace(PTRACE_GETSIGMASK, tid, sizeof(blocked), &blocked);
	return !(pending & ~ignored & ~blocked);
}

/* After each step the thread could go on without utrace. */
static void go_on(pid_t tid, struct user_regs_struct *registers, int signal)
{
	struct continuation next = { .tid = tid };
	struct continuation_frame *frame = &next.rest.frame;
	int offset = offset_in_routine(tid, arch_pc(registers));

	if ((offset >= 0 && !leave_routine(tid, registers, offset, &frame->deadline_ns)) ||
	    !arch_read_ended_call(registers, &next.call))
		return;
	frame->number = next.call.number;
	frame->pc = arch_pc(registers);
	frame->stack_pointer = arch_stack_pointer(registers);
	memcpy(frame->args, next.call.args + 1, sizeof(frame->args));
	next.address = (frame->stack_pointer - hit_facts.red_zone - sizeof(next.rest)) &
		       -(uint64_t)STACK_ALIGNMENT;

	bool has_rest = next.call.result > 0
				? skip_done(&next)
				: is_interruption(next.call.result) && shorten_wait(&next);
	uint64_t routine = has_rest ? routine_address(tid) : 0;

	if (!routine || !is_undisturbed(tid, signal) || !passes_seccomp(&next) ||
	    !write_rest(&next, routine))
		return;
	arch_enter_continuation(registers, routine, next.address, next.call.args);
	stop_set_registers(tid, registers);
}

void interrupted_call_continue(pid_t tid, int signal)
{
	struct user_regs_struct registers;

	if (arch_has_continuation && stop_get_registers(tid, &registers))
		go_on(tid, &registers, signal);
}

void interrupted_call_continue_transfer(pid_t tid, int stop)
{
	struct user_regs_struct registers;

	/* Job control cuts a transfer short by itself. */
	if (arch_has_continuation && !(stop_is_parked(stop) && (stop & 0xff) != SIGTRAP) &&
	    stop_get_registers(tid, &registers) && arch_is_in_call(&registers) &&
	    arch_call_result(&registers) > 0)
		go_on(tid, &registers, stop < NSIG ? stop : 0);
}

bool interrupted_call_can_continue(pid_t tid, const struct blocked_call *call)
{
	struct ended_call unbegun = { .number = call->number };
	struct transfer_rest unused;

	memcpy(unbegun.args, call->args, sizeof(unbegun.args));
	return arch_has_continuation && transfer_skip_done(tid, &unbegun, 0, &unused) &&
	       (seccomp_is_inherited(tid) || seccomp_can_suspend());
}
