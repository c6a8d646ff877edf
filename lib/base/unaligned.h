// SPDX-License-Identifier: GPL-2.0-or-later
/* Numbers at any address, in this machine's byte order. */
#pragma once

#include <stdint.h>
#include <string.h>

static inline uint64_t read_u64(const void *bytes)
{
	uint64_t number;

	memcpy(&number, bytes, sizeof(number));
	return number;
}

static inline uint32_t read_u32(const void *bytes)
{
	uint32_t number;

	memcpy(&number, bytes, sizeof(number));
	return number;
}
