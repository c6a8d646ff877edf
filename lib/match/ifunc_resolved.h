// SPDX-License-Identifier: GPL-2.0-or-later
/* Which of an IFUNC's implementations the resolver has picked in a process. */
#pragma once

#include "match/select.h"
#include "process/mapped_files.h"

/*
 * Drops the others from `matches`, which are of one of the process's `files`. Where the loader has
 * not picked yet, all stay.
 */
void ifunc_keep_resolved(match_vector *matches, pid_t pid, const loaded_vector *files);
