// SPDX-License-Identifier: GPL-2.0-or-later
/* The bases of a C++ class, and where in an object its virtual ones may be. */
#pragma once

#include "dwarf/type.h"

enum {
	MAX_BASE_OFFSETS = 8
};

struct virtual_base {
	const struct type *type;
	int64_t slot; /* from where an object's first word points, to the word that has the offset
		       */
};

/* There is at least one, and the likeliest come first. */
struct base_offsets {
	int64_t items[MAX_BASE_OFFSETS];
	size_t count;
};

/* The direct one of that number, if there is one. */
bool virtual_bases_get(const struct type *type, size_t index, struct virtual_base *out);

/* What the slot holds in the vtables of the class and of those derived from it, in this file. */
struct base_offsets virtual_bases_offsets(const struct type *type, const struct virtual_base *base);

/* Directly or not, and virtually or not. */
bool virtual_bases_derives(const struct type *type, const struct type *base);

/*
 * What a cast adds to a pointer, which is 0 unless one of the classes is a base of the other. False
 * if it is a virtual one.
 */
bool virtual_bases_distance(const struct type *from, const struct type *to, int64_t *out);
