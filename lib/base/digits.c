// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/digits.h"

#include <sys/param.h>

#define TEN(s) s "0", s "1", s "2", s "3", s "4", s "5", s "6", s "7", s "8", s "9"
#define HUNDRED(s)                                                                          \
	TEN(s "0"), TEN(s "1"), TEN(s "2"), TEN(s "3"), TEN(s "4"), TEN(s "5"), TEN(s "6"), \
		TEN(s "7"), TEN(s "8"), TEN(s "9")

const char digits_triples[1000][4] = { HUNDRED("0"), HUNDRED("1"), HUNDRED("2"), HUNDRED("3"),
				       HUNDRED("4"), HUNDRED("5"), HUNDRED("6"), HUNDRED("7"),
				       HUNDRED("8"), HUNDRED("9") };

char *digits_put_long(char *at, uint64_t number, int width)
{
	uint32_t groups[2];
	int count = 0;

	for (; number >= DIGIT_GROUP; number /= DIGIT_GROUP)
		groups[count++] = number % DIGIT_GROUP;

	int length = digits_count(number);

	at = digits_put_last(at + MAX(width - length - count * GROUP_DIGITS, 0), number, length);
	while (count--)
		at = digits_put_last(at, groups[count], GROUP_DIGITS);
	return at;
}

/* Spreads the nibbles over the bytes of a word; those from 10 on carry when 6 is added. */
static inline void put_eight_hex(char *at, uint32_t number)
{
	uint64_t nibbles = ((uint64_t)number << 16 | number) & 0x0000ffff0000ffff;

	nibbles = (nibbles << 8 | nibbles) & 0x00ff00ff00ff00ff;
	nibbles = (nibbles << 4 | nibbles) & 0x0f0f0f0f0f0f0f0f;

	uint64_t letters = (nibbles + 0x0606060606060606) >> 4 & 0x0101010101010101;
	uint64_t text = htobe64(nibbles + 0x3030303030303030 + letters * ('a' - '0' - 10));

	memcpy(at, &text, sizeof(text));
}

char *digits_put_hex(char *at, uint64_t number)
{
	int count = (67 - __builtin_clzll(number | 1)) / 4;
	uint64_t top = number << (64 - 4 * count);

	at[0] = '0';
	at[1] = 'x';
	put_eight_hex(at + 2, top >> 32);
	put_eight_hex(at + 2 + GROUP_DIGITS, (uint32_t)top);
	return at + 2 + count;
}
