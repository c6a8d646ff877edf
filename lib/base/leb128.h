// SPDX-License-Identifier: GPL-2.0-or-later
/* Unsigned LEB128, which Go calls a varint. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Reads a number and moves `at` past it. False if it runs into `end`, or is longer than its type
 * needs (10 bytes, or 5); `at` and `out` then reflect the bytes so far. Excess bits are dropped.
 */
bool leb128_read(const uint8_t **at, const uint8_t *end, uint64_t *out);
bool leb128_read32(const uint8_t **at, const uint8_t *end, uint32_t *out);
