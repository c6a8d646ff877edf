// SPDX-License-Identifier: GPL-2.0-or-later
/* Each power of two is cut in equal steps, and a value is taken for the middle of its step. */
#include "view/histogram.h"

#include <sys/param.h>

#include "base/memory.h"

enum {
	STEP_BITS = 5,
	STEPS = 1 << STEP_BITS
};

struct octave {
	uint64_t steps[STEPS];
};

int histogram_octave_of(uint64_t value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

uint64_t histogram_floor(int octave)
{
	return octave ? (uint64_t)1 << (octave - 1) : 0;
}

uint64_t histogram_ceiling(int octave)
{
	return octave + 1 < HISTOGRAM_OCTAVES ? histogram_floor(octave + 1) : UINT64_MAX;
}

static uint64_t step_width(int octave)
{
	return histogram_floor(octave) / STEPS ?: 1;
}

static inline void count_in(struct octave *octave, uint64_t value)
{
	/* The step is in the bits after the first. */
	int first = 63 - __builtin_clzll(value | 1);

	octave->steps[(value & ~((uint64_t)1 << first)) >> MAX(first - STEP_BITS, 0)]++;
}

static __attribute__((noinline)) void begin_octave(struct octave **octave, uint64_t value)
{
	*octave = NEW(struct octave);
	count_in(*octave, value);
}

void histogram_add(struct histogram *histogram, uint64_t value)
{
	struct octave **octave = &histogram->octaves[histogram_octave_of(value)];

	histogram->min = histogram->count++ ? MIN(histogram->min, value) : value;
	histogram->max = MAX(histogram->max, value);
	if (*octave)
		count_in(*octave, value);
	else
		begin_octave(octave, value);
}

uint64_t histogram_count_in(const struct histogram *histogram, int octave)
{
	uint64_t count = 0;

	for (int step = 0; histogram->octaves[octave] && step < STEPS; step++)
		count += histogram->octaves[octave]->steps[step];
	return count;
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent)
{
	uint64_t rank = (histogram->count * percent + 99) / 100;
	int at = histogram_octave_of(histogram->min), step = 0;

	if (rank == histogram->count)
		return histogram->max;
	while (rank > histogram_count_in(histogram, at))
		rank -= histogram_count_in(histogram, at++);
	while (rank > histogram->octaves[at]->steps[step])
		rank -= histogram->octaves[at]->steps[step++];

	uint64_t middle = histogram_floor(at) + step * step_width(at) + step_width(at) / 2;

	return MIN(MAX(middle, histogram->min), histogram->max);
}

void histogram_free(struct histogram *histogram)
{
	for (int i = 0; i < HISTOGRAM_OCTAVES; i++)
		free(histogram->octaves[i]);
}
