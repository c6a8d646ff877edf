// SPDX-License-Identifier: GPL-2.0-or-later
/* The C library's errno, which needs no debug information. For this folder only. */
#pragma once

#include "dwarf/scope.h"

/* An enum of the names of the errors. */
extern const struct type errno_type;

/* Whether the name errno means that in this file, and not a global of its own or nothing. */
bool errno_is_of_libc(struct binary *binary);
