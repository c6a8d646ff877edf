// SPDX-License-Identifier: GPL-2.0-or-later
/* What the debug information says of a C++ class besides its members. */
#pragma once

#include "dwarf/type.h"

/* The name that it was declared with, whatever typedef it goes by; "" if it has none. */
const char *class_name(const struct type *type);

/*
 * For a class or struct that is only declared, its definition in another unit. Otherwise, or if
 * that may be another class of the same name, the type itself.
 */
const struct type *class_definition(const struct type *type);

/* The template argument of that number, counting values only. */
bool class_value_argument(const struct type *type, size_t index, uint64_t *out);

/* Whether it is a reference of C++, and not of Rust. */
bool class_is_reference(const struct type *type);
