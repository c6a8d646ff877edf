// SPDX-License-Identifier: GPL-2.0-or-later
/* C's wide strings, and the types that have an annotation. For this folder only. */
#pragma once

#include "dwarf/type.h"

/* wchar_t, char16_t or char32_t. */
bool c_types_is_wide(const struct type *type);
