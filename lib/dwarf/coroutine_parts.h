// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The functions that resume and destroy a C++ coroutine, for this folder only. clang gives them
 * the coroutine's signature, but they take its frame and return nothing.
 */
#pragma once

#include "dwarf/scope.h"

bool coroutine_parts_include(const char *raw);

/* Drops the result, and the places of the parameters that are not known to be in the frame. */
void coroutine_parts_keep_to_frame(struct scope *scope, bool is_optimised);
