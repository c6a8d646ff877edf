// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a separate debug file: by build ID, by .gnu_debuglink, or from debuginfod. */
#pragma once

#include "base/reporter.h"
#include "binary/elf_file.h"

struct debug_search {
	const char *subject;	   /* the file that is to be described, for messages */
	const char *build_id;	   /* that the debug file must have, or NULL */
	const char *link;	   /* the name that `origin` gives for it, or NULL */
	const char *origin;	   /* a path in the root */
	const uint32_t *checksum;  /* that a file found by `link` must have, or NULL */
	int root_fd;		   /* or -1 */
	bool is_offline;	   /* download nothing */
	struct reporter *reporter; /* may be NULL */
};

/*
 * Looks by build ID and by link inside the root, then by build ID outside it, then asks
 * debuginfod. Warns of each file that is of another build. NULL if nothing fits.
 */
struct elf_file *debug_search_file(const struct debug_search *lookup);

/* The first place that is tried for a build ID, for the caller to free. */
char *debug_search_usual_path(const char *build_id);
