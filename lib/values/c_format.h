// SPDX-License-Identifier: GPL-2.0-or-later
/* The arguments after a format of printf. For this folder only. */
#pragma once

#include "dwarf/scope.h"

/* Adds the variable `args` after the scope's parameters, of which `format` is one. */
void c_format_declare(struct scope *scope, size_t format, struct arena *arena);
