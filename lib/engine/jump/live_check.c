// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/live_check.h"

#include <linux/seccomp.h>

#include "base/file.h"
#include "base/text.h"
#include "engine/jump/page_check.h"
#include "process/proc.h"

/* Another utrace may hold a thread for a moment, and is worth waiting for. */
static bool check_thread(pid_t tid, struct error *err)
{
	long tracer = proc_status_number(tid, "TracerPid");
	AUTO(free) char *name = tracer > 0 ? file_read("/proc/%ld/comm", tracer) : NULL;

	if (name && !text_starts(name, "utrace"))
		return fail(err, "it has a debugger or another tracer (%.*s, pid %ld)",
			    (int)strcspn(name, "\n"), name, tracer);
	return proc_status_number(tid, "Seccomp") != SECCOMP_MODE_STRICT ||
	       fail(err, "it is in seccomp's strict mode, where a stub has no clock");
}

static bool is_c_library(const char *path)
{
	static const char *const prefixes[] = { "libc.so", "libc-", "libc.musl", "libpthread",
						"ld-" };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		if (text_starts(text_basename(path), prefixes[i]))
			return true;
	}
	return false;
}

/* With no hooks in it, the process would fork, or install a fatal filter, unseen. */
static bool check_c_library(pid_t pid, struct error *err)
{
	AUTO(maps_free) mapping_vector mappings = { 0 };

	maps_read(pid, &mappings);
	vector_each(mapping, &mappings) {
		if (!mapping->inode || !is_c_library(mapping->path))
			continue;

		AUTO(close) int file = maps_open(pid, mapping);

		if (file < 0 && proc_live_thread(pid))
			return fail(err, "%s cannot be read, and has system calls to hook%s",
				    mapping->path, geteuid() ? " (run as root)" : "");
	}
	return true;
}

bool live_check_process(pid_t pid, struct error *err)
{
	AUTO(vector_free) pid_vector threads = { 0 };

	proc_list_threads(pid, &threads);
	vector_each(tid, &threads) {
		if (!check_thread(*tid, err))
			return false;
	}
	return page_check_unpatched(pid, err) && check_c_library(pid, err);
}
