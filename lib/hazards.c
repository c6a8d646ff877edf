// SPDX-License-Identifier: GPL-2.0-or-later
#include "hazards.h"

#include <sys/utsname.h>

#include "base/file.h"

/*
 * From Linux 6.11 a uretprobe returns through a system call of its own, and until 6.14 a seccomp
 * filter that does not know it may kill the process. A filter can be added at any moment, so those
 * kernels get none; and older ones may have had the call brought back to them.
 */
const char *hazards_of_uretprobe(const char *release, bool has_seccomp)
{
	char *rest;
	long major = strtol(release, &rest, 10), minor = *rest ? strtol(rest + 1, NULL, 10) : 0;

	if (major > 6 || (major == 6 && minor >= 14))
		return NULL;
	if (major == 6 && minor >= 11)
		return "on this kernel a seccomp filter can kill a process for a uretprobe";
	return has_seccomp ? "the target has a seccomp filter" : NULL;
}

static bool has_shadow_stack(pid_t pid)
{
	AUTO(free) char *status = file_read("/proc/%d/status", pid);

	return status && strstr(status, "\nx86_Thread_features:\tshstk");
}

void hazards_assess(const struct config *config, const struct target *target,
		    struct plan_options *options)
{
	bool has_seccomp = config->file;
	struct utsname system;

	options->has_shadow_stack =
		config->launch.argv && strstr(getenv("GLIBC_TUNABLES") ?: "", "SHSTK");
	vector_each(root, &target->roots) {
		has_seccomp |= proc_status_number(root->pid, "Seccomp") > 0;
		options->has_shadow_stack |= has_shadow_stack(root->pid);
	}
	uname(&system);
	options->uretprobe_hazard = hazards_of_uretprobe(system.release, has_seccomp);
	if (config->wants_stacks || config->profile_hz)
		options->uretprobe_hazard = "a uretprobe would hide the callers from the stacks";
}
