// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/library_types.h"

static const struct library_types *const languages[] = { &go_types, &rust_types, &cxx_types,
							 &c_types };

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
