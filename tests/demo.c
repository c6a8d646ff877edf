// SPDX-License-Identifier: GPL-2.0-or-later
/* What "make demo" traces: a calculator, whose call tree is the shape of its input. */
#include <stdio.h>
#include <stdlib.h>

/* Where the last function to return stopped reading. */
static char *rest;

static long parse_sum(const char *text);

static long parse_factor(const char *text)
{
	if (*text != '(')
		return strtol(text, &rest, 10);

	long value = parse_sum(text + 1);

	rest += *rest == ')';
	return value;
}

static long parse_sum(const char *text)
{
	long sum = 0, product = parse_factor(text);

	while (*rest == '+' || *rest == '*') {
		if (*rest == '+') {
			sum += product;
			product = 1;
		}
		product *= parse_factor(rest + 1);
	}
	return sum + product;
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		printf("%s = %ld\n", argv[i], parse_sum(argv[i]));
	return 0;
}
