// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/shared_reads.h"
#include "unit.h"

enum {
	BASE = 1,
	OTHER_BASE = 2,
	FAR_ON = 1000, /* as the place of a fetch's status */
};

static const struct shared_reads *plan_for(struct site *site, size_t max_words, struct arena *arena)
{
	static const bool all[] = { true, true, true, true };
	const struct shared_reads *reads =
		shared_reads_plan(site, all, UINT8_MAX, max_words, arena);

	vector_free(&site->fetches);
	return reads;
}

TEST(members_behind_a_pointer_take_one_read_for_each_pointer)
{
	AUTO(arena_free) struct arena arena = { 0 };
	struct fetch last = { BASE, 2, .offsets = { 8, 40 } };
	struct site site = { 0 };
	struct shared_source source;

	site_add_fetch(&site, last);
	site_add_fetch(&site, (struct fetch){ BASE, 2, .offsets = { 8, 16 } });
	site_add_fetch(&site, fetch_load(BASE, 0));

	const struct shared_reads *reads = plan_for(&site, FAR_ON, &arena);

	assert_int_equal(reads->count, 2);
	assert_int_equal(reads->words, 1 + 2 + 1 + 4);
	assert_true(shared_reads_find(reads, &reads->items[1].fetch, 3, &source));
	assert_memory_equal(&source, (&(struct shared_source){ 3, 8, 0 }), sizeof(source));
	assert_true(shared_reads_find(reads, &last, FAR_ON, &source));
	assert_memory_equal(&source, (&(struct shared_source){ FAR_ON - 3, 24, 1 }),
			    sizeof(source));
	assert_false(shared_reads_find(reads, &reads->items[0].fetch, 0, &source));
}

TEST(nothing_is_shared_with_a_string_another_pointer_or_a_far_member)
{
	AUTO(arena_free) struct arena arena = { 0 };
	struct site site = { 0 };

	site_add_fetch(&site, fetch_load(BASE, 0));
	site_add_fetch(&site, (struct fetch){ BASE, 1, 8, .offsets = { 8 }, .ends_at_zero = true });
	site_add_fetch(&site, fetch_load(OTHER_BASE, 8));
	site_add_fetch(&site, fetch_load(BASE, 4096));
	assert_null(plan_for(&site, FAR_ON, &arena));
}

TEST(a_read_that_the_record_has_no_room_for_is_left_out)
{
	AUTO(arena_free) struct arena arena = { 0 };

	for (size_t room = 2; room <= 3; room++) {
		struct site site = { 0 };

		site_add_fetch(&site, fetch_load(BASE, 0));
		site_add_fetch(&site, fetch_load(BASE, 8));
		assert_int_equal(plan_for(&site, room, &arena) != NULL, room == 3);
	}
}

RUN_TESTS(cmocka_unit_test(members_behind_a_pointer_take_one_read_for_each_pointer),
	  cmocka_unit_test(nothing_is_shared_with_a_string_another_pointer_or_a_far_member),
	  cmocka_unit_test(a_read_that_the_record_has_no_room_for_is_left_out))
