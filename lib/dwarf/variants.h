// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a DW_TAG_variant_part as rustc writes it. For this folder only. */
#pragma once

#include "dwarf/die.h"
#include "dwarf/type.h"

/* Makes `type`, which has that part, a tagged union; or unknown, if the part has another form. */
void variants_read(struct binary *binary, Dwarf_Die *part, struct type *type);
