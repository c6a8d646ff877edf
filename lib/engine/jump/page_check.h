// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether pages of a process's code may be replaced. Each error is a reason. */
#pragma once

#include "binary/binary.h"
#include "process/maps.h"

struct page_check {
	pid_t tid;
	int memory_fd;
	const struct binary *binary;
	const mapping_vector *mappings; /* not raw */
	bool spares_breakpoints; /* fail rather than take another tracer's out of the process */
};

/*
 * They have to be the file's, in private mappings that cannot be written. `place` has their
 * addresses, offset and inode, and gets `is_readable`.
 */
bool page_check_run(const struct page_check *check, struct mapping *place, struct error *err);

/* Fails if the process has the patches of some run. Pages that were written back do not count. */
bool page_check_unpatched(pid_t pid, struct error *err);
