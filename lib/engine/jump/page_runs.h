// SPDX-License-Identifier: GPL-2.0-or-later
/* Which pages of a file are replaced, by how many calls of mmap. */
#pragma once

#include "binary/binary.h"
#include "engine/jump/patch.h"

struct page_run {
	struct range vaddrs;
	uint64_t file_offset;
};

typedef VECTOR(struct page_run) page_run_vector;

/*
 * Gives, in order, runs of whole pages that cover the patches. Patches that need each other are in
 * one run, so the code works with any of the runs in place. False if a patch is not in the code.
 * Runs that are near each other are joined, the nearest first, while there are over `max_runs`.
 */
bool page_runs_find(const struct binary *binary, const patch_vector *patches, size_t max_runs,
		    page_run_vector *out);
