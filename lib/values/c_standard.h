// SPDX-License-Identifier: GPL-2.0-or-later
/* C's own types, and those of the system's headers that need no declaration. For this folder only.
 */
#pragma once

#include "dwarf/type.h"

/* Such as "unsigned long", "size_t" or "open_flags_t"; or NULL. */
const struct type *c_standard_type(const char *name);

/* By its tag, such as "timespec"; or NULL. */
const struct type *c_standard_struct(const char *tag);
