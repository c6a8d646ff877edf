// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/thread_stop.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "arch/thread_registers.h"
#include "process/blocked_call.h"
#include "process/proc.h"
#include "process/stop.h"

enum {
	PATIENCE_S = 5
};

/* What the child leaves, in memory that it shares with utrace. */
struct stop_result {
	bool is_copied;
	struct error err;
	uint64_t registers[UNWIND_REGISTERS];
	size_t stack_size;
	uint8_t stack[LONG_STACK_COPY];
};

static bool refuse(struct error *err, int code, const char *reason)
{
	error_set(err, code, "%s", reason);
	return false;
}

static bool seize(pid_t tid, struct error *err)
{
	if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) == 0)
		return true;

	int seize_errno = errno;
	long tracer = proc_status_number(tid, "TracerPid");

	if (!proc_lives_on(tid))
		return refuse(err, ESRCH, "it has ended");
	if (tracer > 0)
		return fail(err, "process %ld is tracing it", tracer);
	return fail(err, "ptrace fails: %s", strerror(seize_errno));
}

/* One that is stopped already is out of its call. */
static const char *objection_to_stop(pid_t tid, const struct blocked_call *call)
{
	char state = proc_state(tid);

	if (state == 'D')
		return "it is in an uninterruptible sleep";
	return state == 'T' || state == 't' ? NULL : blocked_call_objection(tid, call);
}

/* The stop is never consumed, so that a signal which it holds is delivered if the child dies. */
static bool copy_stopped(const struct thread_copy *copy, const mapping_vector *mappings,
			 struct stop_result *result)
{
	struct user_regs_struct registers;
	pid_t tid = copy->tid;
	struct blocked_call call = blocked_call_of(tid);
	const char *objection = objection_to_stop(tid, &call);

	/* To be seized is harm enough: an ignored signal then wakes the thread. */
	if (objection)
		return refuse(&result->err, EAGAIN, objection);
	if (!seize(tid, &result->err))
		return false;
	/* It may have begun another call meanwhile. A timeout that new can begin again. */
	call = blocked_call_of(tid);
	if (blocked_call_is_transfer(tid, &call) && (objection = objection_to_stop(tid, &call)) &&
	    !stop_peek(tid))
		return refuse(&result->err, EAGAIN, objection);
	ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);

	int stop = stop_wait(tid);
	bool is_job_control = stop_is_parked(stop) && (stop & 0xff) != SIGTRAP;

	if (!stop)
		return refuse(&result->err, ESRCH, "it has ended");
	/* The EINTR of job control is one that the program would have had anyway. */
	if (!is_job_control)
		blocked_call_restart(tid, stop, &call);

	bool has_registers = stop_get_registers(tid, &registers);

	if (has_registers) {
		arch_order_registers(&registers, result->registers);

		uint64_t bottom = result->registers[arch.stack_register];

		result->stack_size = proc_read_some(tid, bottom, result->stack,
						    thread_copy_size(copy, mappings, bottom));
	}
	ptrace(PTRACE_DETACH, tid, NULL, stop_is_parked(stop) ? 0L : (long)stop);
	return has_registers || fail(&result->err, "its registers cannot be read");
}

/* Out of utrace's process group, it is not stopped by Ctrl-Z while it holds the thread. */
static void become_copier(void)
{
	sigset_t timer;

	setpgid(0, 0);
	prctl(PR_SET_NAME, "utrace-copier");
	signal(SIGALRM, SIG_DFL);
	sigemptyset(&timer);
	sigaddset(&timer, SIGALRM);
	sigprocmask(SIG_UNBLOCK, &timer, NULL);
	alarm(PATIENCE_S);
}

static bool run_copier(const struct thread_copy *copy, const mapping_vector *mappings,
		       struct stop_result *result)
{
	error_set(&result->err, 0, "it did not stop within %d seconds", PATIENCE_S);

	pid_t child = fork();

	if (child < 0)
		return fail_errno(&result->err, "cannot start a process to stop it");
	if (child == 0) {
		become_copier();
		result->is_copied = copy_stopped(copy, mappings, result);
		_exit(0);
	}
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return result->is_copied;
}

bool thread_stop_and_copy(struct thread_copy *copy, const mapping_vector *mappings,
			  struct error *err)
{
	struct stop_result *result = mmap(NULL, sizeof(*result), PROT_READ | PROT_WRITE,
					  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	char state = proc_state(copy->tid);

	if (result == MAP_FAILED)
		memory_exhausted();

	bool is_copied = run_copier(copy, mappings, result);

	if (is_copied) {
		thread_copy_fill(copy, result->registers, result->stack, result->stack_size);
		copy->state = state;
	} else {
		*err = result->err;
	}
	munmap(result, sizeof(*result));
	return is_copied;
}
