// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Who refers to an address, found by a quick scan of all the file's code. The scan does not decode,
 * so it finds every long reference, and now and then one that is not there.
 */
#pragma once

#include "base/map.h"
#include "binary/binary.h"

struct xref {
	uint64_t from_vaddr; /* inside the instruction; a prefix may come before it */
	uint64_t to_vaddr;
};

typedef VECTOR(struct xref) xref_vector;

/* Adds, in order, the calls, jumps and slot loads that name an address in `targets`. */
void xrefs_find(struct binary *binary, const struct map *targets, xref_vector *out);

/* Adds them up, as target -> number. */
void xrefs_count(const xref_vector *references, struct map *counts);

/* Whether a long jump may lead there. */
bool xrefs_may_reach(struct binary *binary, uint64_t vaddr);
