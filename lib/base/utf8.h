// SPDX-License-Identifier: GPL-2.0-or-later
/* UTF-8, whatever the locale is. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
	LAST_CODE_POINT = 0x10ffff
};

/* The length of the well-formed sequence at `bytes`, or 0. */
size_t utf8_decode(const unsigned char *bytes, size_t size, uint32_t *code);

/* Writes up to four bytes, and returns how many. */
size_t utf8_encode(uint32_t code, char *out);
