// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The types of each language's library, as a person reads them. For this folder only.
 *
 * A type is recognised by its members. A hook that does not recognise it returns false and fetches
 * nothing, and the value gets its plain form. A hook that changes a plain form asks `is_pretty`.
 */
#pragma once

#include "values/compile.h"

typedef bool library_type_fn(struct value_walk *walk, const struct lvalue *value,
			     struct decoder *out);

struct library_types {
	library_type_fn *compile;
	library_type_fn *length; /* for len(), with or without --pretty; may be NULL */
};

extern const struct library_types c_types, cxx_types, go_types, rust_types;

/* These ask each language in turn. */
library_type_fn library_types_compile;
library_type_fn library_types_length;
