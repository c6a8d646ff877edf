// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Whether a probe at a site works in a process. The kernel plants one only in a private, read-only
 * mapping of the file, and runs the file's instruction in place of whatever it has overwritten.
 */
#pragma once

#include "plan/site.h"
#include "process/mapped_files.h"

enum liveness {
	SITE_LIVE,   /* or the process does not have the file */
	SITE_COPIED, /* other memory has taken the file's place */
	SITE_PATCHED,
	SITE_WRITABLE,
	SITE_SHARED,
	SITE_JUMP_COPY, /* the jump engine of another run has replaced the page */
	SITE_ERASED,	/* the pages were dropped, and none of the file's probes is there */
	LIVENESS_KINDS
};

struct liveness_check {
	struct mapped_files *files;
	pid_t pid;
	bool reads_code;     /* without it, which is far cheaper, no site is found patched */
	bool expects_probes; /* those that are defined are on */
	bool has_debugger;   /* so a breakpoint is not to be taken for a uprobe's */
	bool removes_copied; /* a breakpoint in a copy would kill the process: put the byte back */
	site_vector dead[LIVENESS_KINDS]; /* the result */
};

void liveness_check(struct liveness_check *check, const struct site *const *sites, size_t count);
void liveness_check_free(struct liveness_check *check);

#define liveness_check_free_by_scope liveness_check_free

/* Completes "in process N, the code ...". */
const char *liveness_describe(enum liveness liveness);
