// SPDX-License-Identifier: GPL-2.0-or-later
/* The variables that a C declaration gives a function. */
#pragma once

#include "dwarf/scope.h"

struct c_function;
struct compiler;

/* It has no function if there is no declaration. */
struct prototype_scope {
	struct scope scope;
	const struct c_function *function;
	const struct variable *operands; /* of its annotations: the parameters, then the result */
	bool is_builtin;
};

static inline void prototype_scope_free(struct prototype_scope *prototype)
{
	scope_free(&prototype->scope);
}

#define prototype_scope_free_by_scope prototype_scope_free

/*
 * `scope` is all that is otherwise known at the function's entry. With `takes_places`, the values
 * are where that has them, and false is returned if the declaration contradicts it. Otherwise they
 * are where the convention puts them.
 */
bool prototype_scope_make(const struct c_function *function, const struct scope *scope,
			  bool takes_places, struct prototype_scope *out);

/* Fills an empty scope as if there were no annotations, with the types of builtin.h. */
void prototype_scope_fill_plain(const struct c_function *function, struct scope *scope);

/* Adds what the call has filled, and errno, as far as the engine can read them. */
void prototype_scope_add_after(const struct prototype_scope *prototype, struct compiler *exit);
