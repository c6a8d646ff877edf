// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/cpus.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

enum {
	MAX_LIST_SIZE = 4096
};

int cpus_open_list(const char *name)
{
	AUTO(free) char *path = string_format("/sys/devices/system/cpu/%s", name);

	return open(path, O_RDONLY | O_CLOEXEC);
}

/* Such as 0-3,8 */
bool cpus_read_list(int fd, bool *is_listed, size_t count)
{
	char text[MAX_LIST_SIZE + 1];
	ssize_t length = pread(fd, text, MAX_LIST_SIZE, 0);

	if (length <= 0)
		return false;
	text[length] = '\0';
	memset(is_listed, 0, count * sizeof(*is_listed));
	for (char *rest = text, *range; (range = strsep(&rest, ","));) {
		size_t first = strtoul(range, &range, 10);
		size_t last = *range == '-' ? strtoul(range + 1, NULL, 10) : first;

		for (size_t cpu = first; cpu <= last && cpu < count; cpu++)
			is_listed[cpu] = true;
	}
	return true;
}

size_t cpus_count_online(void)
{
	return MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
}
