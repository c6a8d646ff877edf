// SPDX-License-Identifier: GPL-2.0-or-later
/* The variants of a Rust enum, and what a std::optional holds. For this folder only. */
#pragma once

#include "values/known_names.h"
#include "values/lvalue.h"

/* Makes the enum a number, which is 1 if it is that variant and else 0. False if it has no such. */
bool variant_values_test(struct lvalue *value, const char *name, struct arena *arena);

/* Makes it that variant's fields, or its only one if that has no name. */
bool variant_values_select(struct lvalue *value, const char *name, struct arena *arena);

void variant_values_list(const struct type *type, struct known_names *out);

/* False unless the value is an optional. */
bool variant_values_optional(const struct lvalue *value, struct arena *arena, struct lvalue *out);
