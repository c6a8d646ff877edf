// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes numbers where there is room already. Each function returns the end of what it wrote, and
 * may overwrite anything up to NUMBER_ROOM bytes from `at`.
 */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

enum {
	DIGIT_GROUP = 100000000,
	GROUP_DIGITS = 8,
	MAX_NUMBER_WIDTH = 32,
	NUMBER_ROOM = MAX_NUMBER_WIDTH + 2 * GROUP_DIGITS
};

/*
 * The eight digits of a number below DIGIT_GROUP, the first in the lowest byte. Each step halves
 * all the lanes of the word at once, multiplying by a reciprocal that is exact for their range.
 */
static inline uint64_t digits_of(uint32_t number)
{
	uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
	uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
	uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
	uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;

	return tens | (twos - tens * 10) << 8;
}

/* Not from the digits, or all that is written next would have to wait for them. */
static inline int digits_count(uint32_t number)
{
	if (number < 10000)
		return number < 100 ? 1 + (number >= 10) : 3 + (number >= 1000);
	return number < 1000000 ? 5 + (number >= 100000) : 7 + (number >= 10000000);
}

/* "000" to "999". */
extern const char digits_triples[1000][4];

/* The six characters of a number below a million, the first in the lowest byte. */
static inline uint64_t digits_text_of_six(uint32_t number)
{
	uint32_t high, low;

	memcpy(&high, digits_triples[number / 1000], sizeof(high));
	memcpy(&low, digits_triples[number % 1000], sizeof(low));
	return le32toh(high) | (uint64_t)le32toh(low) << 24;
}

/* The last `count` digits of a number below DIGIT_GROUP, with any zeros before it. */
static inline char *digits_put_last(char *at, uint32_t number, int count)
{
	uint64_t text = htole64(number < 1000000 && count <= 6
					? digits_text_of_six(number) >> 8 * (6 - count)
					: (digits_of(number) | 0x3030303030303030) >>
						  8 * (GROUP_DIGITS - count));

	memcpy(at, &text, sizeof(text));
	return at + count;
}

char *digits_put_long(char *at, uint64_t number, int width);

/* Right-aligned in `width` columns, which are blank already. */
static inline char *digits_put(char *at, uint64_t number, int width)
{
	if (number < 10) {
		at += width > 1 ? width - 1 : 0;
		*at = (char)('0' + number);
		return at + 1;
	}
	if (number >= DIGIT_GROUP)
		return digits_put_long(at, number, width);

	int count = digits_count(number);

	return digits_put_last(at + (width > count ? width - count : 0), number, count);
}

/* As buffer_fixed(). */
static inline __attribute__((always_inline)) char *digits_put_fixed(char *at, uint64_t number,
								    int decimals, int width)
{
	static const uint32_t scales[] = { 1, 10, 100, 1000, 10000, 100000, 1000000 };

	memset(at, ' ', MAX_NUMBER_WIDTH);
	if (!decimals)
		return digits_put(at, number, width);
	at = digits_put(at, number / scales[decimals], width - decimals - 1);
	*at = '.';
	return digits_put_last(at + 1, number % scales[decimals], decimals);
}

/* With 0x before it. */
char *digits_put_hex(char *at, uint64_t number);
