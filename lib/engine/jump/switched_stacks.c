// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/switched_stacks.h"

#include <signal.h>

#include "base/file.h"
#include "binary/sections.h"
#include "engine/jump/mapped_code.h"
#include "process/proc.h"

enum {
	MAX_RESIDENT_KB = 128 << 10,
	MAX_WRITABLE_KB = 8 << 20,
};

static bool handles_timer(pid_t tid)
{
	const uint64_t timers = 1 << (SIGALRM - 1) | 1 << (SIGVTALRM - 1) | 1 << (SIGPROF - 1);
	AUTO(free) char *status = file_read("/proc/%d/status", tid);
	const char *caught = status ? strstr(status, "\nSigCgt:") : NULL;

	return caught && strtoull(caught + strlen("\nSigCgt:"), NULL, 16) & timers;
}

static bool imports_swapcontext(pid_t pid)
{
	static const char name[] = "swapcontext";
	AUTO(binary_close) struct binary *program = NULL;
	AUTO(free) char *path = NULL;
	struct section names;
	struct error unused;
	int fd;

	if (!proc_open_executable(pid, &fd, &path, &unused) ||
	    !binary_open(fd, path, &program, &unused) ||
	    !section_find(program->elf, ".dynstr", &names))
		return false;

	const Elf_Data *data = section_data(&names);

	return data && memmem(data->d_buf, data->d_size, name, sizeof(name));
}

bool switched_stacks_are_likely(pid_t pid)
{
	pid_t tid = proc_live_thread(pid);

	return handles_timer(tid) && proc_status_number(tid, "RssAnon") <= MAX_RESIDENT_KB &&
	       proc_status_number(tid, "VmData") <= MAX_WRITABLE_KB && imports_swapcontext(pid);
}

/* Only the pages that have been written are read. */
static void search_mapping(pid_t tid, const struct mapping *mapping, resume_point_vector *out)
{
	size_t page = getpagesize(), count = (mapping->end - mapping->start) / page;
	AUTO(free) bool *is_written = mapped_code_find_copies(tid, mapping->start, count);

	for (size_t first = 0, end; first < count; first = end + 1) {
		for (end = first; end < count && is_written[end];)
			end++;
		if (end > first)
			resume_points_search(tid, mapping->start + first * page,
					     mapping->start + end * page, out);
	}
}

void switched_stacks_search(pid_t tid, const mapping_vector *mappings, resume_point_vector *out)
{
	vector_each(mapping, mappings) {
		if (mapping->is_writable && !mapping->is_shared)
			search_mapping(tid, mapping, out);
	}
}
