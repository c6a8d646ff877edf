// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/regex_limits.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	DEEPEST_NESTING = 32,
	LARGEST_SIZE = 8192
};

/* Returns the bracket that closes the one at `at`, or the end of the text. */
static const char *skip_brackets(const char *at)
{
	at += at[1] == '^' ? 2 : 1;
	for (at += *at == ']'; *at && *at != ']'; at++) {
		const char *end = at[0] == '[' && at[1] && strchr(":.=", at[1])
					  ? strstr(at + 2, (char[]){ at[1], ']', '\0' })
					  : NULL;

		at = end ? end + 1 : at;
	}
	return at;
}

/* How many copies of its operand glibc makes for the operator at `at`. Moves to its last byte. */
static size_t take_repetition(const char **at)
{
	if (**at != '{')
		return **at == '+' ? 2 : 1;

	char *rest;
	size_t least = MIN(strtoul(*at + 1, &rest, 10), LARGEST_SIZE + 1);
	size_t most = *rest == ',' ? strtoul(rest + 1, &rest, 10) ?: least + 1 : least;

	*at = rest - (*rest != '}');
	return MAX(MIN(most, LARGEST_SIZE + 1), 1);
}

bool regex_check_limits(const char *source, struct error *err)
{
	size_t starts[DEEPEST_NESTING]; /* the size at each open parenthesis */
	size_t depth = 0, size = 0, operand = 0;

	for (const char *at = source; *at; at += *at != '\0') {
		if (strchr("*+?{", *at)) {
			size_t repeated = operand * take_repetition(&at) + 1;

			size += repeated - operand;
			operand = repeated;
		} else if (*at == '(') {
			if (depth == DEEPEST_NESTING)
				return fail(err, "it is nested more than %d deep", DEEPEST_NESTING);
			starts[depth++] = size++;
		} else if (*at == ')' && depth) {
			operand = size - starts[--depth];
		} else {
			if (*at == '[')
				at = skip_brackets(at);
			else if (*at == '\\' && *++at >= '1' && *at <= '9')
				return fail(err, "an extended expression has no back-references");
			size += operand = 1;
		}
		if (size > LARGEST_SIZE)
			return fail(err, "with its repetitions written out it is longer than %d",
				    LARGEST_SIZE);
	}
	return true;
}
