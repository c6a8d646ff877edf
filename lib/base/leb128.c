// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/leb128.h"

static bool read_bits(const uint8_t **at, const uint8_t *end, unsigned width, uint64_t *out)
{
	*out = 0;
	for (unsigned shift = 0; shift < width && *at < end; shift += 7) {
		uint8_t byte = *(*at)++;

		*out |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return true;
	}
	return false;
}

bool leb128_read(const uint8_t **at, const uint8_t *end, uint64_t *out)
{
	return read_bits(at, end, 64, out);
}

bool leb128_read32(const uint8_t **at, const uint8_t *end, uint32_t *out)
{
	uint64_t number;
	bool is_whole = read_bits(at, end, 32, &number);

	*out = (uint32_t)number;
	return is_whole;
}
