// SPDX-License-Identifier: GPL-2.0-or-later
/* Which library each of a program's imports is bound to, since the program does not say. */
#pragma once

#include "match/select.h"
#include "process/mapped_files.h"

struct linked_process {
	pid_t pid;
	struct binary *executable;
	const loaded_vector *files; /* all that the executable needs */
};

/* Whether the pattern or an exclusion names a file other than the executable. */
bool import_library_matters(const struct binary *executable, const struct pattern *pattern,
			    const pattern_vector *exclusions);

/* Adds the imports that the pattern names. If it names a library, only those bound to that. */
void import_library_select(const struct linked_process *process, const struct pattern *pattern,
			   match_vector *out);

/* Applies the exclusions that name a library. */
void import_library_exclude(const struct linked_process *process, const pattern_vector *exclusions,
			    match_vector *matches);
