// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/mapped_code.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include "arch/arch.h"
#include "base/file.h"
#include "base/text.h"

enum {
	ARM64_PROT_BTI = 0x10
};

static bool has_guarded_pages(pid_t tid, uint64_t address)
{
	AUTO(free) char *text = file_read("/proc/%d/smaps", tid);
	bool is_inside = false;

	for (char *rest = text, *line, *dash; (line = strsep(&rest, "\n"));) {
		uint64_t start = strtoull(line, &dash, 16);

		if (*dash == '-')
			is_inside = address >= start && address < strtoull(dash + 1, NULL, 16);
		else if (is_inside && text_starts(line, "VmFlags:"))
			return text_in_list("bt", line);
	}
	return false;
}

int mapped_code_protection(pid_t tid, const struct mapping *mapping)
{
	bool is_guarded = arch_checks_branch_targets() && has_guarded_pages(tid, mapping->start);

	return (mapping->is_readable ? PROT_READ : 0) | (mapping->is_writable ? PROT_WRITE : 0) |
	       (mapping->is_code ? PROT_EXEC : 0) | (is_guarded ? ARM64_PROT_BTI : 0);
}

int mapped_code_replace(struct borrowed *borrowed, const struct mapping *like, int protection,
			int fd)
{
	long result = borrow_call(borrowed, SYS_mmap,
				  (uint64_t[6]){ like->start, like->end - like->start, protection,
						 MAP_PRIVATE | MAP_FIXED, fd, like->file_offset });

	return result < 0 ? (int)result : 0;
}

bool mapped_code_change_semaphore(int memory_fd, uint64_t address, int change)
{
	uint16_t count;

	if (!file_read_at(memory_fd, &count, sizeof(count), (off_t)address) ||
	    __builtin_add_overflow(count, change, &count))
		return false;
	return pwrite(memory_fd, &count, sizeof(count), (off_t)address) == sizeof(count);
}
