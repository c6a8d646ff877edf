// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/library_types.h"

/* C is first, since what a declaration says of a type overrides the rest. */
static const struct library_types *const languages[] = { &c_types, &go_types, &rust_types,
							 &cxx_types };

bool library_types_compile(struct value_walk *walk, const struct lvalue *value, struct decoder *out)
{
	for (size_t i = 0; i < COUNT_OF(languages); i++) {
		if (languages[i]->compile && languages[i]->compile(walk, value, out))
			return true;
	}
	return false;
}

bool library_types_length(struct value_walk *walk, const struct lvalue *value, struct decoder *out)
{
	for (size_t i = 0; i < COUNT_OF(languages); i++) {
		if (languages[i]->length && languages[i]->length(walk, value, out))
			return true;
	}
	return false;
}
