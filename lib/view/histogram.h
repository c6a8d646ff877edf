// SPDX-License-Identifier: GPL-2.0-or-later
/* Durations, counted in at most 17 kB with an error below 1.6%. A zeroed histogram is empty. */
#pragma once

#include <stdint.h>

enum {
	HISTOGRAM_OCTAVES = 65
};

struct histogram {
	uint64_t count;
	uint64_t min;
	uint64_t max;
	struct octave *octaves[HISTOGRAM_OCTAVES]; /* by the number of bits in the value */
};

void histogram_add(struct histogram *histogram, uint64_t value);

/* The smallest value that `percent` in a hundred do not exceed. There must be some. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);

/* The number of values from the floor of this octave up to, but without, that of the next. */
uint64_t histogram_count_in(const struct histogram *histogram, int octave);
uint64_t histogram_floor(int octave);
uint64_t histogram_ceiling(int octave); /* the next floor, or UINT64_MAX after the last */
int histogram_octave_of(uint64_t value);

void histogram_free(struct histogram *histogram);
