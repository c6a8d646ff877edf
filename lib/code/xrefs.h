// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Who refers to an address, found by a quick scan of all the file's code. The scan does not decode,
 * so it finds every long reference, and now and then one that is not there.
 */
#pragma once

#include "base/map.h"
#include "binary/binary.h"

struct reference {
	uint64_t from_vaddr; /* inside the instruction; a prefix may come before it */
	uint64_t to_vaddr;
};

typedef VECTOR(struct reference) reference_vector;

/* Adds, in order, the calls, jumps and slot loads that name an address in `targets`. */
void branches_find(struct binary *binary, const struct map *targets, reference_vector *out);

/* Adds them up, as target -> number. */
void branches_count(const reference_vector *references, struct map *counts);

/* Whether a long jump may lead there. */
bool branches_may_reach(struct binary *binary, uint64_t vaddr);
