// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/comm.h"

#include "base/file.h"

struct comm comm_read(pid_t tid)
{
	AUTO(free) char *line = file_read("/proc/%d/comm", tid);

	/* The name may have line breaks of its own. */
	return line && *line ? comm_of(line, strlen(line) - 1) : (struct comm){ 0 };
}
