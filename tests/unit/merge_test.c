// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/merge.h"
#include "unit.h"

enum {
	SOURCES = 37,
	RECORDS = 20000
};

/* Record i is stamped i + 1, and can be read once the clock has passed that. */
struct script {
	size_t source_of[RECORDS];
	size_t next[SOURCES];
	uint64_t now;
};

static bool read_script(void *context, size_t source, struct record *out)
{
	struct script *script = context;

	for (size_t *next = &script->next[source]; *next < RECORDS && *next < script->now;
	     ++*next) {
		if (script->source_of[*next] == source) {
			*out = (struct record){ .time_ns = ++*next };
			return true;
		}
	}
	return false;
}

TEST(every_record_comes_once_and_in_order_however_the_reads_fall)
{
	for (uint64_t first_seed = 1; first_seed <= 20; first_seed++) {
		AUTO(free) struct script *script = NEW(struct script);
		uint64_t seed = first_seed, delivered = 0;
		struct merge merge;

		for (size_t i = 0; i < RECORDS; i++)
			script->source_of[i] =
				next_random(&seed) % (1 + next_random(&seed) % SOURCES);
		merge_init(&merge, SOURCES, read_script, script);
		while (delivered < RECORDS) {
			uint64_t until = script->now += next_random(&seed) % 50;
			const struct record *record;

			merge_refill(&merge);
			for (uint64_t budget = next_random(&seed) % 200;
			     budget && (record = merge_next(&merge, until)); budget--) {
				assert_int_equal(record->time_ns, ++delivered);
				script->now += next_random(&seed) % 2;
			}
		}
		merge_free(&merge);
	}
}

RUN_TESTS(cmocka_unit_test(every_record_comes_once_and_in_order_however_the_reads_fall))
