// SPDX-License-Identifier: GPL-2.0-or-later
/* Compares sixteen bytes at a time. For this folder only. */
#pragma once

#include <emmintrin.h>
#include <stdint.h>

/* A bit for each of sixteen bytes. */
static inline unsigned bytes_matching(const uint8_t *code, uint8_t mask, uint8_t value)
{
	__m128i bytes = _mm_loadu_si128((const __m128i *)code);

	return _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_and_si128(bytes, _mm_set1_epi8((char)mask)),
						_mm_set1_epi8((char)value)));
}
