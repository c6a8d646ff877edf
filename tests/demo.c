// SPDX-License-Identifier: GPL-2.0-or-later
/* What "make demo" traces: a calculator, whose call tree is the shape of its input. */
#include <stdio.h>
#include <stdlib.h>

static long parse_sum(char **text);

static long parse_factor(char **text)
{
	if (**text != '(')
		return strtol(*text, text, 10);

	++*text;
	long value = parse_sum(text);

	if (**text == ')')
		++*text;
	return value;
}

static long parse_product(char **text)
{
	long value = parse_factor(text);

	while (**text == '*') {
		++*text;
		value *= parse_factor(text);
	}
	return value;
}

static long parse_sum(char **text)
{
	long value = parse_product(text);

	while (**text == '+') {
		++*text;
		value += parse_product(text);
	}
	return value;
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char *text = argv[i];

		printf("%s = %ld\n", argv[i], parse_sum(&text));
	}
	return 0;
}
