// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/kernel_features.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/ptrace.h>
#include <sys/random.h>
#include <sys/syscall.h>

#include "engine/uprobe/perf_cpu.h"
#include "engine/uprobe/tracefs_io.h"

static bool lacks(const char *feature, const char *source, struct error *err)
{
	return fail(err, "the kernel lacks %s (%s), or a sandbox forbids it", feature, source);
}

static bool is_refusal(int code)
{
	return code == ENOSYS || code == EINVAL || code == EPERM;
}

/* Whether an attempt to get a descriptor was understood. Other failures are for its real use. */
static bool is_understood(long result)
{
	AUTO(close) int fd = (int)result;

	return fd >= 0 || !is_refusal(errno);
}

bool kernel_features_check_system_calls(struct error *err)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC };

	if (!is_understood(proc_open_pidfd(getpid())))
		return lacks("pidfd_open", "Linux 5.3", err);
	if (!is_understood(syscall(SYS_openat2, AT_FDCWD, "/", &how, sizeof(how))))
		return lacks("openat2", "Linux 5.6", err);
	return getrandom(&(char){ 0 }, 1, GRND_INSECURE) == 1 ||
	       lacks("getrandom's GRND_INSECURE", "Linux 5.6", err);
}

/* The README of tracefs is where the kernel declares the syntax of probes. */
bool kernel_features_check_tracefs(struct error *err)
{
	static const struct {
		const char *mark, *feature, *source;
	} features[] = {
		{ "<array-size>", "arrays in uprobe events", "Linux 4.20" },
		{ "Create/append/", "several uprobes in one event", "Linux 5.4" },
		{ "imm-value", "constants in uprobe events", "Linux 5.4" },
	};
	AUTO(free) char *readme = tracefs_io_read("README");

	for (size_t i = 0; readme && i < COUNT_OF(features); i++) {
		if (!strstr(readme, features[i].mark))
			return fail(err, "the kernel lacks %s (%s)", features[i].feature,
				    features[i].source);
	}
	return true;
}

bool kernel_features_check_ptrace(pid_t held, struct error *err)
{
	return ptrace(PTRACE_GET_SYSCALL_INFO, held, NULL, NULL) >= 0 || errno == ESRCH ||
	       lacks("PTRACE_GET_SYSCALL_INFO", "Linux 5.3", err);
}

bool kernel_features_check_children(struct error *err)
{
	return access("/proc/thread-self/children", F_OK) == 0 ||
	       lacks("lists of children in /proc", "CONFIG_PROC_CHILDREN", err);
}

static bool check_perf(const struct config *config, struct error *err)
{
	struct perf_event_attr attr = perf_base_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	if (!is_understood(perf_open_event(&attr, 0, -1)))
		return lacks("perf_event_open", "CONFIG_PERF_EVENTS", err);
	attr.inherit = attr.inherit_thread = true;
	return !config->ignores_children || is_understood(perf_open_event(&attr, 0, -1)) ||
	       lacks("inherit_thread", "Linux 5.13", err);
}

bool kernel_features_explain_perf(const struct config *config, struct error *err)
{
	struct error cause;

	if (!is_refusal(err->code) || config->ring == RING_FTRACE || check_perf(config, &cause))
		return false;
	return fail(err, "%s; %s", err->text, cause.text);
}
