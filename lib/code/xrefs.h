// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Cross-references to an address, found by a quick scan of all the file's code. The scan does not
 * decode, so it finds every long reference, and now and then one that is not there.
 */
#pragma once

#include "base/map.h"
#include "binary/binary.h"

struct xref {
	uint64_t from_vaddr; /* inside the instruction; a prefix may come before it */
	uint64_t to_vaddr;
};

typedef VECTOR(struct xref) xref_vector;

/* Adds, in order, the calls, jumps and GOT loads that name an address in `targets`. */
void xrefs_find(struct binary *binary, const struct map *targets, xref_vector *out);

/* The same for one address, and at most `limit`. The first call indexes all xrefs of the file. */
void xrefs_find_indexed(struct binary *binary, uint64_t vaddr, size_t limit, xref_vector *out);

/* Adds what may be jumps to `vaddr` too short for the scan. False if the code cannot be read. */
bool xrefs_find_short(const struct binary *binary, uint64_t vaddr, xref_vector *out);

/* Adds them up, as target -> number. */
void xrefs_count(const xref_vector *xrefs, struct map *counts);

/* Whether a long jump may lead there. */
bool xrefs_may_reach(struct binary *binary, uint64_t vaddr);
