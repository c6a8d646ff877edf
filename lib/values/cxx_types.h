// SPDX-License-Identifier: GPL-2.0-or-later
/* What expressions need of C++'s library types, beyond library_types.h. For this folder only. */
#pragma once

#include "values/lvalue.h"

/*
 * If the value is a string or a view of one, or points to one, makes it text with or without
 * --pretty, with a type from `arena`. Otherwise it returns false, and the value is unchanged.
 */
bool cxx_types_as_text(struct lvalue *value, struct arena *arena);

/*
 * For a value that could not be made text. Fails if it is or points to a string, or to what begins
 * with one, whose own bytes would be taken for its text.
 */
bool cxx_types_check_c_string(const struct type *type, struct error *err);

/* Makes a unique_ptr or a shared_ptr the plain pointer inside it. False for any other value. */
bool cxx_types_address(struct lvalue *value);

/* What such a pointer points to. False for any other value. */
bool cxx_types_pointer(const struct lvalue *value, struct lvalue *out);

/* False unless the value is a container whose elements are an array in one known place. */
bool cxx_types_first_element(const struct lvalue *value, struct lvalue *out);
