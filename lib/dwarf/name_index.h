// SPDX-License-Identifier: GPL-2.0-or-later
/* Global variables and structs by name, for this folder only. The first call reads every unit. */
#pragma once

#include "dwarf/units.h"

/* A static one counts only in the unit `near`, which may be NULL, or if there is no other. */
bool name_index_find_variable(struct binary *binary, const char *name, const struct unit *near,
			      Dwarf_Die *out);

/* The same for one that has no location, such as a declaration. */
bool name_index_find_unplaced(struct binary *binary, const char *name, const struct unit *near,
			      Dwarf_Die *out);

/* False if there are definitions of different sizes. */
bool name_index_find_struct(struct binary *binary, const char *name, Dwarf_Die *out);
