// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/kernel_features.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/ptrace.h>
#include <sys/random.h>
#include <sys/syscall.h>

#include "process/proc.h"

bool kernel_features_fail(const char *feature, const char *source, struct error *err)
{
	return fail(err, "the kernel lacks %s (%s), or a sandbox forbids it", feature, source);
}

bool kernel_features_is_refusal(int code)
{
	return code == ENOSYS || code == EINVAL || code == EPERM;
}

bool kernel_features_is_understood(long result)
{
	AUTO(close) int fd = (int)result;

	return fd >= 0 || !kernel_features_is_refusal(errno);
}

bool kernel_features_check_system_calls(struct error *err)
{
	return kernel_features_is_understood(proc_open_pidfd(getpid())) ||
	       kernel_features_fail("pidfd_open", "Linux 5.3", err);
}

bool kernel_features_check_other_roots(struct error *err)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC };

	return kernel_features_is_understood(
		       syscall(SYS_openat2, AT_FDCWD, "/", &how, sizeof(how))) ||
	       kernel_features_fail("openat2", "Linux 5.6", err);
}

/* Only early in a boot does it take GRND_INSECURE not to wait. */
bool kernel_features_draw_run_id(void *id, size_t size, struct error *err)
{
	if (getrandom(id, size, GRND_NONBLOCK) >= 0)
		return true;
	if (errno != EAGAIN)
		return kernel_features_fail("getrandom", "Linux 3.17", err);
	return getrandom(id, size, GRND_INSECURE) >= 0 ||
	       kernel_features_fail(
		       "getrandom's GRND_INSECURE, which is needed this early in a boot",
		       "Linux 5.6", err);
}

bool kernel_features_check_ptrace(pid_t held, struct error *err)
{
	return ptrace(PTRACE_GET_SYSCALL_INFO, held, NULL, NULL) >= 0 || errno == ESRCH ||
	       kernel_features_fail("PTRACE_GET_SYSCALL_INFO", "Linux 5.3", err);
}

bool kernel_features_check_children(struct error *err)
{
	return access("/proc/thread-self/children", F_OK) == 0 ||
	       kernel_features_fail("lists of children in /proc", "CONFIG_PROC_CHILDREN", err);
}
