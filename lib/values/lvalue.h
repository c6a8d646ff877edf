// SPDX-License-Identifier: GPL-2.0-or-later
/* What an expression means in a scope: a type, and where its bytes are. For this folder only. */
#pragma once

#include "dwarf/scope.h"
#include "expr/expr.h"

struct lvalue {
	const struct type *type;
	struct location location;
	uint64_t offset; /* into what the location describes */
	uint8_t bit_offset;
	uint8_t bit_size;
	uint8_t sure_loads;   /* this many cannot fail; those through the program's pointers can */
	bool is_raw;	      /* memory without a type, which a cast may take more of */
	bool is_length_end;   /* a sequence that has the address of its end for a length */
	bool is_c_string;     /* nothing after a zero byte is needed */
	bool is_of_parameter; /* at a return, the sure loads are still those of the entry */
	const struct lvalue *count;	   /* of an array whose type has none; or NULL */
	const struct subscript *subscript; /* the last one on the way here, or NULL */
};

/* An index into a slice or a string, whose length is known only when the probe is hit. */
struct subscript {
	struct lvalue sequence;
	uint64_t index;
};

struct lvalue lvalue_of(const struct variable *variable);
struct lvalue lvalue_member(const struct lvalue *whole, const struct member *member);

/* The word at `offset` is taken for a pointer to `type`. */
struct lvalue lvalue_pointee(const struct lvalue *holder, uint64_t offset, const struct type *type);

/* The piece that has the byte at `offset`; a missing one if none does. */
struct piece lvalue_piece(const struct lvalue *lvalue, uint64_t offset);

/* Whether the expression is about the function's result, and so is read at its exit. */
bool lvalue_is_result(const struct scope *scope, const struct expr *expr);

/* Whether a condition reads it at the exit: the result, and errno too. */
bool lvalue_is_tested_at_exit(const struct scope *scope, const struct expr *expr);

/* Whether nothing but its 64 bits is known of it. */
bool lvalue_is_untyped(const struct lvalue *lvalue);

/* The types that it makes are in `arena`. */
bool lvalue_resolve(const struct scope *scope, const struct expr *expr, struct arena *arena,
		    struct lvalue *out, struct error *err);

/* Fails, and lists the enumerators of `type`, among which `name` is not. */
bool lvalue_fail_enumerator(const struct type *type, const char *name, struct error *err);
