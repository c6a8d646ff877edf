// SPDX-License-Identifier: GPL-2.0-or-later
/* C declarations: those of --proto, the built-in prototypes, and the type names of casts. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/memory.h"
#include "dwarf/type.h"

struct c_declarations;
struct c_function;

/* The types and functions go in `arena`, and outlast the declarations. */
struct c_declarations *c_declarations_new(struct arena *arena);
void c_declarations_free(struct c_declarations *declarations);

DEFINE_AUTO(struct c_declarations *, c_declarations_free)

/* An error gives the column, and the line if there are several. The last ; may be left out. */
bool c_declarations_parse(struct c_declarations *declarations, const char *text, struct error *err);

/* By the name of its symbol; or NULL. */
const struct c_function *c_declarations_function(struct c_declarations *declarations,
						 const char *symbol);

/* Where a cast looks for names, in this order, before the standard ones such as size_t. */
struct c_names {
	struct c_declarations *declared; /* may be NULL */
	/* `keyword` is struct, union, enum, class or NULL. It may give NULL, or be NULL. */
	const struct type *(*find)(void *context, const char *keyword, const char *name);
	void *context;
};

/* A type name, such as `const struct req *`. A name may hold ::, dots and <template arguments>. */
bool c_type_parse(const char *text, size_t first_column, const struct c_names *names,
		  struct arena *arena, const struct type **out, struct error *err);
