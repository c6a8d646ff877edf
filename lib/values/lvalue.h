// SPDX-License-Identifier: GPL-2.0-or-later
/* A value of the program: a type, and where its bytes are. For this folder only. */
#pragma once

#include "dwarf/scope.h"
#include "dwarf/virtual_bases.h"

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
	const struct lvalue *count;	 /* of an array whose type has none; or NULL */
	const struct computed *computed; /* for a number that is in no one place; or NULL */
	/* Of each, the last one on the way here; or NULL. */
	const struct precondition *precondition;
	const struct base_offset *base_offset;
};

/* What must hold when the probe is hit, such as that a slice is longer than an index. */
struct precondition {
	struct lvalue number; /* which has the preconditions before this one */
	uint64_t least;
	const char *reason; /* why the value is unavailable otherwise */
};

/* The offset of a virtual base, which is in the vtable, and is missing from the value's path. */
struct base_offset {
	struct lvalue word; /* which has the offsets before this one */
	uint8_t loads;	    /* the path had so many by then */
	struct base_offsets likely;
};

struct lvalue lvalue_of(const struct variable *variable);
struct lvalue lvalue_at(const struct type *type, struct piece piece, uint8_t sure_loads);
struct lvalue lvalue_number(const struct type *type, int64_t number);
struct lvalue lvalue_member(const struct lvalue *whole, const struct member *member);

/* The word at `offset` is taken for a pointer to `type`. */
struct lvalue lvalue_pointee(const struct lvalue *holder, uint64_t offset, const struct type *type);

/* The piece that has the byte at `offset`; a missing one if none does. */
struct piece lvalue_piece(const struct lvalue *lvalue, uint64_t offset);

/* Whether nothing but its 64 bits is known of it. */
bool lvalue_is_untyped(const struct lvalue *lvalue);

/* Anything else is left as it is. */
void lvalue_follow_reference(struct lvalue *value);

void lvalue_require(struct lvalue *value, const struct lvalue *number, uint64_t least,
		    const char *reason, struct arena *arena);

/* NULL unless the value is an enum that has one of this name. */
const struct enumerator *lvalue_enumerator(const struct lvalue *value, const char *name);
