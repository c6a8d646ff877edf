// SPDX-License-Identifier: GPL-2.0-or-later
#include "pattern/regex_limits.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	MAX_DEPTH = 32,
	MAX_LENGTH = 32768,
	MAX_GROWTH = 8192,
	MAX_ANCHORS = 32
};

/* Returns the bracket that closes the one at `at`, or the end of the text. */
static const char *skip_brackets(const char *at)
{
	at += at[1] == '^' ? 2 : 1;
	for (at += *at == ']'; *at && *at != ']'; at++) {
		const char closer[] = { at[1], ']', '\0' };
		const char *end = at[0] == '[' && at[1] && strchr(":.=", at[1])
					  ? strstr(at + 2, closer)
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
	size_t min = MIN(strtoul(*at + 1, &rest, 10), MAX_GROWTH + 1);
	size_t max = *rest == ',' ? strtoul(rest + 1, &rest, 10) ?: min + 1 : min;

	*at = rest - (*rest != '}');
	return MAX(MIN(max, MAX_GROWTH + 1), 1);
}

/* What a part of an expression comes to, with its repetitions written out. */
struct cost {
	size_t size;
	size_t anchors;
};

static struct cost cost_plus(struct cost cost, struct cost more, size_t times)
{
	return (struct cost){ cost.size + more.size * times, cost.anchors + more.anchors * times };
}

static bool is_anchor(const char *at)
{
	return *at == '\\' ? at[1] && strchr("bB<>`'", at[1]) : *at == '^' || *at == '$';
}

bool regex_check_limits(const char *source, struct error *err)
{
	struct cost starts[MAX_DEPTH]; /* the total at each open parenthesis */
	struct cost total = { 0 }, operand = { 0 };
	size_t depth = 0, growth = 0;

	for (const char *at = source; *at; at += *at != '\0') {
		if (strchr("*+?{", *at)) {
			struct cost more =
				cost_plus((struct cost){ 1, 0 }, operand, take_repetition(&at) - 1);

			growth += more.size;
			total = cost_plus(total, more, 1);
			operand = cost_plus(operand, more, 1);
		} else if (*at == '(') {
			if (depth == MAX_DEPTH)
				return fail(err, "it is nested more than %d deep", MAX_DEPTH);
			starts[depth++] = total;
			total.size++;
		} else if (*at == ')' && depth) {
			depth--;
			operand = (struct cost){ total.size - starts[depth].size,
						 total.anchors - starts[depth].anchors };
		} else {
			operand = (struct cost){ 1, is_anchor(at) };
			total = cost_plus(total, operand, 1);
			if (*at == '|' && !depth)
				total.anchors = 0;
			else if (*at == '[')
				at = skip_brackets(at);
			else if (*at == '\\' && *++at >= '1' && *at <= '9')
				return fail(err, "an extended expression has no back-references");
		}
		if (growth > MAX_GROWTH)
			return fail(err, "its repetitions lengthen it by more than %d", MAX_GROWTH);
		if (total.anchors > MAX_ANCHORS)
			return fail(err, "one alternative has more than %d anchors", MAX_ANCHORS);
	}
	return strlen(source) <= MAX_LENGTH || fail(err, "it is longer than %d bytes", MAX_LENGTH);
}
