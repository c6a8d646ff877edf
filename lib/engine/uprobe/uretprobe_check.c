// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/uretprobe_check.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"

enum {
	/* On x86-64. The number is unused on arm64, whose uretprobes make no system call. */
	URETPROBE_SYSTEM_CALL = 335,
	TRIAL_STACK_SIZE = 64 << 10,
	FILTERS_ANSWER = EDOM,
};

static void disregard(int signal)
{
	(void)signal;
}

static bool fails_with(long number, int code)
{
	errno = 0;
	return syscall(number, 0, 0, 0, 0, 0, 0) < 0 && errno == code;
}

/* The filter only answers with an error, so there is no core to dump and nothing to log. */
static bool forbid(long number)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | FILTERS_ANSWER),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { COUNT_OF(code), code };

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

/* Outside its trampoline, the system call of uretprobes raises SIGILL. */
static int run_trial(void *context)
{
	long number = *(long *)context;
	sigset_t others;

	sigfillset(&others);
	sigdelset(&others, SIGILL);
	sigaction(SIGILL, &(struct sigaction){ .sa_handler = disregard }, NULL);
	sigprocmask(SIG_SETMASK, &others, NULL);
	if (fails_with(number, ENOSYS))
		return SYSTEM_CALL_ABSENT;
	if (prctl(PR_GET_SECCOMP) < 0) /* the kernel has no seccomp */
		return SYSTEM_CALL_EXEMPT;
	if (!forbid(number))
		return SYSTEM_CALL_UNKNOWN;
	return fails_with(number, FILTERS_ANSWER) ? SYSTEM_CALL_FILTERED : SYSTEM_CALL_EXEMPT;
}

/* The child borrows our memory, since a fork would cost more the more files have been read. */
enum system_call_fate uretprobe_check_system_call(long number)
{
	int mode = prctl(PR_GET_SECCOMP), status;

	/* A filter of ours could kill the child, or answer for the kernel. */
	if (mode > 0 || (mode < 0 && errno != EINVAL))
		return SYSTEM_CALL_UNKNOWN;

	AUTO(free) char *stack = memory_resize(NULL, TRIAL_STACK_SIZE, 1);
	pid_t child = clone(run_trial, stack + TRIAL_STACK_SIZE, CLONE_VM | CLONE_VFORK, &number);

	return child > 0 && waitpid(child, &status, __WALL) == child && WIFEXITED(status)
		       ? WEXITSTATUS(status)
		       : SYSTEM_CALL_UNKNOWN;
}

/* Only the first CPU is read, since the kernel may wake each to ask for its speed. */
static bool machine_has_shadow_stacks(void)
{
	AUTO(fclose) FILE *info = fopen("/proc/cpuinfo", "re");
	AUTO(free) char *line = NULL;
	size_t size = 0;

	while (info && getline(&line, &size, info) > 0) {
		line[strcspn(line, "\n")] = '\0';
		if (text_starts(line, "flags") || text_starts(line, "Features"))
			return text_in_list("user_shstk", line) || text_in_list("gcs", line);
	}
	return false;
}

/*
 * From Linux 6.11 a uretprobe returns through a system call of its own, and a seccomp filter that
 * does not know it may kill the process. 6.14 exempts the call, and both changes have been brought
 * back to older kernels. A filter can be added at any moment, so the target's state is no guide.
 *
 * Until commit 1713b63a07a2 a uretprobe kills a thread that has a shadow stack. That came just
 * before the system call, which is the only sign of it. Any program that the target goes on to run
 * may turn a shadow stack on, so it is enough that the machine has them.
 */
static const char *uretprobe_hazard(bool wants_stacks, bool has_shadow_stack)
{
	if (wants_stacks)
		return "a uretprobe would hide the callers from the stacks";
	switch (uretprobe_check_system_call(URETPROBE_SYSTEM_CALL)) {
	case SYSTEM_CALL_FILTERED:
		return "on this kernel a seccomp filter can kill a process for a uretprobe";
	case SYSTEM_CALL_UNKNOWN:
		return "utrace cannot find out whether a seccomp filter can kill for a uretprobe";
	case SYSTEM_CALL_ABSENT:
		return has_shadow_stack || machine_has_shadow_stacks()
			       ? "on this kernel a uretprobe can kill a process that has a shadow stack"
			       : NULL;
	default:
		return NULL;
	}
}

struct hazards uretprobe_check(const struct engine_options *run, bool has_samples)
{
	const struct plan_options *options = &run->plan->options;
	struct hazards hazards = { .has_shadow_stack =
					   run->has_command &&
					   strstr(getenv("GLIBC_TUNABLES") ?: "", "SHSTK") };

	vector_each(root, &run->target->roots)
		hazards.has_shadow_stack |= proc_has_shadow_stack(proc_live_thread(root->pid));
	if (options->wants_returns && options->returns == RETURNS_AUTO)
		hazards.uretprobe = uretprobe_hazard(run->wants_stacks || has_samples,
						     hazards.has_shadow_stack);
	return hazards;
}
