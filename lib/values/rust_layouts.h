// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where the types of Rust's standard library keep what they hold. For this folder only.
 *
 * rustc orders fields as it likes and the library renames its inner types, so each is found by the
 * names of its members. Nothing here fetches.
 */
#pragma once

#include "values/lvalue.h"

/* Elements or bytes that lie together: a Vec, a slice, a string or a path. */
struct rust_run {
	struct lvalue first;
	struct lvalue length;
	bool is_text;
	bool has_terminator; /* a zero byte, which the length counts */
};

/* A pointer to a trait object. */
struct rust_object {
	const char *trait; /* begins with its path */
	struct lvalue vtable;
	struct lvalue pointer; /* has no type if reference counts come before the object */
};

/* What a reference, Box, Rc or Arc of a sized type points to; or a NonNull, which may dangle. */
bool rust_layouts_pointee(const struct lvalue *value, struct lvalue *out);

/* One step inwards: the same but for NonNull, or what a newtype, a cell or a lock holds. */
bool rust_layouts_unwrap(const struct lvalue *value, struct lvalue *out);

/* As many such steps as there are. */
struct lvalue rust_layouts_innermost(const struct lvalue *value);

/* These look through wrappers too. */
bool rust_layouts_run(const struct lvalue *value, struct rust_run *out);
bool rust_layouts_object(const struct lvalue *value, struct rust_object *out);

/* The member at `path`, if the value's type has a name that begins with `prefix`. */
bool rust_layouts_member(const struct lvalue *value, const char *prefix, const char *path,
			 struct lvalue *out);

/* A tuple, or a struct or variant whose fields have only numbers. */
bool rust_layouts_is_tuple(const struct type *type);
