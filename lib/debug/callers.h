// SPDX-License-Identifier: GPL-2.0-or-later
/* What the callers of a function do with its result, for this folder only. */
#pragma once

#include "binary/binary.h"

/*
 * A compiler that knows every caller drops a result that none uses, and does not say so. True if a
 * caller is seen to use it, or if the function is only called through pointers.
 */
bool callers_use_result(struct binary *binary, uint64_t vaddr);
