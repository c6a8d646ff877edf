// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/interrupted_call.h"

#include <errno.h>
#include <linux/major.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include "arch/continuation.h"
#include "arch/hit.h"
#include "arch/injection.h"
#include "arch/restart.h"
#include "arch/system_call.h"
#include "base/clock.h"
#include "base/text.h"
#include "process/stop.h"

enum {
	MAX_IOVECS = 16, /* which take less of the stack than a hit does */
	STACK_ALIGNMENT = 16,
};

/* What goes on the thread's stack. */
struct call_rest {
	struct continuation_frame frame;
	union {
		struct iovec iovecs[MAX_IOVECS];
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

static bool skip_written_iovecs(struct continuation *next)
{
	uint64_t *args = next->call.args, skipped = next->call.result;
	size_t count = MIN(args[2], UIO_MAXIOV), first = 0;
	AUTO(free) struct iovec *iovecs = memory_resize(NULL, UIO_MAXIOV, sizeof(*iovecs));

	if (!proc_read_memory(next->tid, args[1], iovecs, count * sizeof(*iovecs)))
		return false;
	while (first < count && iovecs[first].iov_len <= skipped)
		skipped -= iovecs[first++].iov_len;
	if (first == count || count - first > MAX_IOVECS)
		return false;
	iovecs[first].iov_base = (void *)((uintptr_t)iovecs[first].iov_base + skipped);
	iovecs[first].iov_len -= skipped;
	memcpy(next->rest.iovecs, iovecs + first, (count - first) * sizeof(*iovecs));
	args[1] = next->address + offsetof(struct call_rest, iovecs);
	args[2] = count - first;
	return true;
}

static bool is_pipe_or_terminal(pid_t tid, int fd)
{
	AUTO(free) char *path = string_format("/proc/%d/fd/%d", tid, fd);
	struct stat info;

	if (stat(path, &info) != 0)
		return false;

	unsigned driver = S_ISCHR(info.st_mode) ? major(info.st_rdev) : 0;

	return S_ISFIFO(info.st_mode) || driver == TTY_MAJOR || driver == TTYAUX_MAJOR ||
	       driver == UNIX98_PTY_SLAVE_MAJOR;
}

static bool skip_written(struct continuation *next)
{
	struct ended_call *call = &next->call;

	if (call->number == SYS_write && (uint64_t)call->result < call->args[2]) {
		call->args[1] += call->result;
		call->args[2] -= call->result;
	} else if (call->number != SYS_writev || !skip_written_iovecs(next)) {
		return false;
	}
	next->rest.frame.done = call->result;
	return is_pipe_or_terminal(next->tid, (int)call->args[0]);
}

/* The stubs of a library could be unmapped while a thread waits in them. */
static uint64_t find_routine(const struct space *space)
{
	vector_each(placed, &space->files) {
		if (placed->came_with_exec && placed->stubs.end)
			return placed->recorder_address + RECORDER_CONTINUATION;
	}
	return 0;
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

static bool is_ignored(pid_t tid, int signal)
{
	uint64_t pending;

	return proc_ignored_signals(tid, &pending) >> (signal - 1) & 1;
}

/* The read comes first, since a write through /proc would go into a guard page too. */
static bool push_rest(const struct continuation *next, int memory)
{
	struct call_rest before;

	return proc_read_memory(next->tid, next->address, &before, sizeof(before)) &&
	       pwrite(memory, &next->rest, sizeof(next->rest), (off_t)next->address) ==
		       sizeof(next->rest);
}

/* After each step the thread could go on without utrace. */
void interrupted_call_continue(const struct patched_thread *thread, int signal)
{
	const struct space *space = thread->process->space;
	struct continuation next = { .tid = thread->tid };
	struct continuation_frame *frame = &next.rest.frame;
	uint64_t routine = find_routine(space);
	struct user_regs_struct registers;

	if (!routine || !stop_get_registers(next.tid, &registers))
		return;

	uint64_t offset = arch_pc(&registers) - routine;

	if (offset <= arch_system_call.size &&
	    !leave_routine(next.tid, &registers, offset, &frame->deadline_ns))
		return;
	/* A seccomp filter may go by the address of a call. */
	if (space->is_sandboxed || !arch_read_ended_call(&registers, &next.call))
		return;
	frame->number = next.call.number;
	frame->pc = arch_pc(&registers);
	frame->stack_pointer = arch_stack_pointer(&registers);
	memcpy(frame->args, next.call.args + 1, sizeof(frame->args));
	next.address = (frame->stack_pointer - hit_facts.red_zone - sizeof(next.rest)) &
		       -(uint64_t)STACK_ALIGNMENT;

	bool has_rest = next.call.result > 0
				? skip_written(&next)
				: is_interruption(next.call.result) && shorten_wait(&next);

	if (!has_rest || !is_ignored(next.tid, signal) || !push_rest(&next, space->memory))
		return;
	arch_enter_continuation(&registers, routine, next.address, next.call.args);
	stop_set_registers(next.tid, &registers);
}
