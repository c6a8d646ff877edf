// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/vdso_place.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/param.h>

#include "base/file.h"
#include "base/text.h"
#include "process/maps.h"

enum {
	MAX_AUXV_ENTRIES = 64
};

static uint64_t address_at_exec(pid_t tid)
{
	AUTO(free) char *path = string_format("/proc/%d/auxv", tid);
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	Elf64_auxv_t entries[MAX_AUXV_ENTRIES];
	ssize_t size = fd < 0 ? -1 : read(fd, entries, sizeof(entries));

	for (ssize_t i = 0; i < size / (ssize_t)sizeof(*entries); i++) {
		if (entries[i].a_type == AT_SYSINFO_EHDR)
			return entries[i].a_un.a_val;
	}
	return 0;
}

/* It is the same file as utrace's own, and ends with its section headers. */
static bool find_unmoved(pid_t tid, struct range *out)
{
	const Elf64_Ehdr *ours = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	uint64_t start = ours ? address_at_exec(tid) : 0;
	AUTO(free) char *path = string_format("/proc/%d/mem", tid);
	AUTO(close) int memory = open(path, O_RDONLY | O_CLOEXEC);
	Elf64_Ehdr theirs;

	if (!start || !file_read_at(memory, &theirs, sizeof(theirs), (off_t)start) ||
	    memcmp(&theirs, ours, sizeof(theirs)) != 0 || !ours->e_shnum)
		return false;

	uint64_t size = ours->e_shoff + (uint64_t)ours->e_shnum * ours->e_shentsize;

	*out = (struct range){ start, start + roundup(size, (uint64_t)getpagesize()) };
	return true;
}

/* The maps of a process with many threads take long to read, and it may be waiting. */
bool vdso_place_find(pid_t tid, struct range *out)
{
	AUTO(maps_free) mapping_vector mappings = { 0 };

	if (find_unmoved(tid, out))
		return true;
	maps_read(tid, &mappings);
	vector_each(mapping, &mappings) {
		if (text_equal(mapping->path, VDSO_PATH)) {
			*out = (struct range){ mapping->start, mapping->end };
			return true;
		}
	}
	return false;
}
