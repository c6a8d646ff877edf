// SPDX-License-Identifier: GPL-2.0-or-later
/* Source lines, and the places at which they can be probed. */
#pragma once

#include "dwarf/scope.h"

struct line {
	const char *path; /* lasts as long as the binary */
	struct statement point;
};

typedef VECTOR(struct line) line_vector;

/*
 * Adds where a line begins, once for each copy of the function that it is in. `file` is the end of
 * its path, in whole components. A line of 0 means every line.
 */
void lines_find(struct binary *binary, const char *file, unsigned line, line_vector *out);

/* The same for the lines of the function that scope_of_function() would take, in order. */
void lines_of_function(struct binary *binary, uint64_t vaddr, const char *name, line_vector *out);

/* Whether `vaddr` comes before the first statement of the function at `entry_vaddr`. */
bool lines_is_in_prologue(struct binary *binary, uint64_t entry_vaddr, uint64_t vaddr);
