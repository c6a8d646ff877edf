// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Conditions on what is no scalar: it is compared as --pretty would show it, whether or not that
 * was given. For this folder only.
 */
#pragma once

#include "values/condition_compile.h"
#include "values/known_names.h"

/* What a decoder can make. */
enum yield {
	YIELDS_NUMBER = 1,
	YIELDS_TEXT = 2,
	YIELDS_NAME = 4,
	YIELDS_NIL = 8,
	YIELDS_OTHER = 16,
	YIELDS_UNKNOWN = 32, /* a function of its own decides */
};

/*
 * Of enum yield, for a value in either form; 0 if it is always unavailable. A variant's only field
 * counts as the value. It fetches nothing.
 */
unsigned condition_library_trial(const struct condition_compiler *context,
				 const struct lvalue *value, bool is_pretty);

/*
 * Whether `wanted` is a variant or an enumerator that the value may be shown as. All of those are
 * added to `out`. Either may be NULL.
 */
bool condition_library_names(const struct condition_compiler *context, const struct lvalue *value,
			     const char *wanted, struct known_names *out);

/* Makes the value a number that is 0 just if it is nil, nullopt or None. False if it never is. */
bool condition_library_presence(const struct condition_compiler *context, struct lvalue *value);
