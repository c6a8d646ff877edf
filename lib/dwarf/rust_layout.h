// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The scalars that rustc may split a value into, to pass each in a register of its own. Whether it
 * does depends on its version and on #[repr], which debug information does not show. For this
 * folder only.
 */
#pragma once

#include "dwarf/die.h"
#include "dwarf/type.h"

struct rust_scalar {
	uint64_t offset;
	uint64_t size;
	bool is_float;
	bool is_bit; /* it is 0 or 1, so that LLVM may have it as an i1 */
};

struct rust_layout {
	bool is_known;
	bool is_surely_split;
	size_t count; /* 0 if it is surely not split */
	struct rust_scalar scalars[2];
};

struct rust_layout rust_layout_of(const struct type *type);

/* How far a function's parameters in DWARF are those that it is passed. */
enum rust_function {
	RUST_PLAIN,
	RUST_CLOSURE, /* or a coroutine; its environment may come first, unlisted */
	RUST_SHIM,    /* of the Fn traits, which is passed the fields of a tuple one by one */
};

enum rust_function rust_function_kind(Dwarf_Die *function);

/* Of the rustc 1 that compiled it; 0 if that is not said. */
unsigned long rust_minor_version(Dwarf_Die *function);
