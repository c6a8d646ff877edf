// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/tick_clock.h"

#include "arch/hit.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#define MIN_BASELINE_NS MILLISECOND
#define UPDATE_EVERY_NS (10 * MILLISECOND)
#define BASELINE_NS SECOND /* longer, and the rate would lag behind NTP's changes */

/* Of a few tries, the one that was least disturbed. */
static struct tick_sample take_sample(void)
{
	enum {
		TRIES = 4
	};
	struct tick_sample best = { 0 };
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < TRIES; i++) {
		uint64_t before = arch_read_ticks(), ns = clock_now_ns();
		uint64_t spent = arch_read_ticks() - before;

		if (spent < least) {
			least = spent;
			best = (struct tick_sample){ before + spent / 2, ns };
		}
	}
	return best;
}

void tick_clock_init(struct tick_clock *clock)
{
	AUTO(free)
	char *source =
		file_read("/sys/devices/system/clocksource/clocksource0/current_clocksource");

	if (source)
		source[strcspn(source, "\n")] = '\0';
	*clock = (struct tick_clock){ .is_usable = source &&
						   text_equal(source, hit_facts.clock_source) };
	if (clock->is_usable)
		clock->oldest = clock->older = take_sample();
}

void tick_clock_update(struct tick_clock *clock)
{
	if (!clock->is_usable || clock_now_ns() - clock->latest.ns < UPDATE_EVERY_NS)
		return;
	do
		clock->latest = take_sample();
	while (clock->latest.ns - clock->oldest.ns < MIN_BASELINE_NS);
	clock->ns_per_tick = (double)(clock->latest.ns - clock->oldest.ns) /
			     (double)(clock->latest.ticks - clock->oldest.ticks);
	if (clock->latest.ns - clock->older.ns >= BASELINE_NS) {
		clock->oldest = clock->older;
		clock->older = clock->latest;
	}
}
