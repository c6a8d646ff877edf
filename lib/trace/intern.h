// SPDX-License-Identifier: GPL-2.0-or-later
/* String interning: one lasting object for each distinct string. A zeroed table is empty. */
#pragma once

#include "base/arena.h"
#include "base/map.h"

struct interned {
	struct interned *next; /* with the same hash */
	const char *bytes;     /* with a NUL after them */
	size_t length;
	void *value; /* the caller's; NULL at first */
};

struct intern_table {
	struct map by_hash;
	struct arena arena; /* the caller may keep its values here too */
};

struct interned *intern(struct intern_table *table, const char *bytes, size_t length);
void intern_free(struct intern_table *table);

#define intern_free_by_scope intern_free
