// SPDX-License-Identifier: GPL-2.0-or-later
/* With `ld.so ./prog`, tells from the files alone which patterns mean the loader's own code. */
#pragma once

#include "match/query.h"
#include "process/mapped_files.h"

/*
 * Whether a pattern without a file matches something that only the loader has, and nothing in the
 * program that `argv` gives it.
 */
bool explicit_loader_is_meant(struct mapped_files *files, struct binary *loader, char *const *argv,
			      const struct query *query);
