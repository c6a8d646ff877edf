// SPDX-License-Identifier: GPL-2.0-or-later
/* What a file's debug information says of the functions that it calls in other files. */
#pragma once

#include "binary/binary.h"
#include "dwarf/type.h"

/* By the symbol's name; NULL if no result is declared. The first call reads every unit. */
const struct type *declarations_result(struct binary *binary, const char *raw);
