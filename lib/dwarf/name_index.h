// SPDX-License-Identifier: GPL-2.0-or-later
/* Global variables and types by name, for this folder only. The first call reads every unit. */
#pragma once

#include "dwarf/units.h"

struct named {
	const char *name; /* without its namespaces */
	const char *scope;
	const struct unit *unit;
	Dwarf_Die die;
	bool is_variable;
	bool has_location;
};

struct namesakes {
	struct named *items;
	size_t count;
};

/* A static one counts only in the unit `near`, which may be NULL, or if there is no other. */
bool name_index_find_variable(struct binary *binary, const char *name, const struct unit *near,
			      Dwarf_Die *out);

/* The same for one that has no location, such as a declaration. */
bool name_index_find_unplaced(struct binary *binary, const char *name, const struct unit *near,
			      Dwarf_Die *out);

/* False if there are definitions of different sizes. */
bool name_index_find_struct(struct binary *binary, const char *name, Dwarf_Die *out);

/* Whether the entry defines a type that a cast can name. */
bool name_index_is_type(Dwarf_Die *die);

/* Those outside any class or function. */
struct namesakes name_index_types(struct binary *binary, const char *name);
