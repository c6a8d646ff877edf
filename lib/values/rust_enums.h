// SPDX-License-Identifier: GPL-2.0-or-later
/* Rust's enums with data, and its tuples, in the forms that serde has. For this folder only. */
#pragma once

#include "values/compile.h"

typedef struct decoder rust_field_fn(struct value_walk *walk, const struct lvalue *field);

/*
 * An engine cannot branch, so it fetches the fields of every variant, and the tag selects which are
 * decoded. A variant of one field becomes what `unwrap` makes of that, unless it is NULL.
 */
struct decoder rust_enums_compile(struct value_walk *walk, const struct lvalue *value,
				  rust_field_fn *unwrap);

struct decoder rust_enums_compile_tuple(struct value_walk *walk, const struct lvalue *value);

/* The type of the one field of the variant of that name, or NULL. */
const struct type *rust_enums_payload(const struct type *type, const char *name);

/*
 * Whether more may be fetched for this value, and still leave room for the ones after it. The
 * further in a part is, the more it must leave.
 */
bool rust_enums_have_room(const struct value_walk *walk);
