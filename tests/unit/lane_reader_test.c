// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/clock.h"
#include "engine/jump/lane_reader.h"
#include "trace/event.h"
#include "unit.h"

enum {
	SIZE = MIN_LANE_SIZE,
	NO_SUCH_THREAD = TID_MASK,
};

/* A lane, written here as the recorder would. Each record's last word is its serial number. */
struct test_lane {
	struct lane lane;
	uint64_t words[(SIZE + LANE_SLACK) / 8];
	struct lane_reader reader;
	uint64_t written;
	VECTOR(uint64_t) read;
	VECTOR(uint64_t) gaps;
};

static struct test_lane *lane_new(void)
{
	struct test_lane *test = aligned_alloc(CACHE_LINE, sizeof(*test));

	*test = (struct test_lane){ .reader = { &test->lane, (uint8_t *)test->words,
						.size = SIZE } };
	return test;
}

static void lane_free(struct test_lane *test)
{
	lane_reader_free(&test->reader);
	vector_free(&test->read);
	vector_free(&test->gaps);
	free(test);
}

DEFINE_AUTO(struct test_lane *, lane_free)

static uint64_t *begin(struct test_lane *test, pid_t tid, size_t size)
{
	uint64_t *record = &test->words[test->lane.head % SIZE / 8];

	record[0] = record_tag(test->lane.head) << TAG_SHIFT | size << SIZE_SHIFT | tid;
	record[2] = clock_now_ns() | TIME_IS_NS;
	record[size - 1] = ++test->written;
	test->lane.head += 8 * size;
	return record;
}

static uint64_t *finish(uint64_t *record, uint64_t name)
{
	record[0] |= IS_FINISHED;
	record[1] = record_seal(record[0], name, record, lane_record_size(record[0]));
	return record;
}

static void read_once(struct test_lane *test, uint64_t later_ns)
{
	struct lane_reader *reader = &test->reader;

	lane_reader_fill(reader, &(struct tick_clock){ 0 }, clock_now_ns() + later_ns, false);
	vector_each(record, &reader->records) {
		if (record->words)
			vector_push(&test->read,
				    record->words[lane_record_size(record->words[0]) - 1]);
		else if (record->lost)
			vector_push(&test->gaps, record->lost);
	}
	reader->taken = reader->records.count;
}

TEST(records_of_every_size_are_read_in_order_lap_after_lap)
{
	AUTO(lane_free) struct test_lane *test = lane_new();
	uint64_t seed = 1;

	for (size_t size = HEAD_WORDS + 1; size <= MAX_HIT_WORDS;) {
		if (test->lane.head + 8 * size - test->lane.tail > SIZE ||
		    next_random(&seed) % 4 == 0)
			read_once(test, 0);
		else
			finish(begin(test, 1, size++), 0);
	}
	while (test->lane.tail != test->lane.head)
		read_once(test, 0);
	assert_int_equal(test->read.count, test->written);
	for (size_t i = 0; i < test->read.count; i++)
		assert_int_equal(test->read.items[i], i + 1);
	assert_int_equal(test->gaps.count, 0);
}

TEST(a_preempted_writer_is_waited_for_and_holds_the_time_back)
{
	AUTO(lane_free) struct test_lane *test = lane_new();
	uint64_t *slow = begin(test, gettid(), 5);

	finish(begin(test, 1, 5), 0);
	read_once(test, 0);
	read_once(test, 500 * MILLISECOND);
	assert_int_equal(test->read.count, 0);
	assert_true(test->reader.complete_ns <= (slow[2] & ~TIME_IS_NS));
	finish(slow, 0);
	read_once(test, 500 * MILLISECOND);
	assert_int_equal(test->read.count, 2);
	assert_int_equal(test->lane.forfeited, 0);
}

static void assert_only_the_second_is_read(struct test_lane *test, size_t gaps)
{
	read_once(test, 0);
	read_once(test, 500 * MILLISECOND);
	assert_int_equal(test->read.count, 1);
	assert_int_equal(test->read.items[0], 2);
	assert_int_equal(test->gaps.count, gaps);
	assert_int_equal(lane_reader_count_lost(&test->reader), gaps);
	assert_true(test->lane.forfeited > 0);
	assert_int_equal(test->lane.tail, test->lane.head);
}

TEST(a_dead_writer_blocks_nobody)
{
	AUTO(lane_free) struct test_lane *test = lane_new();

	begin(test, NO_SUCH_THREAD, 5);
	finish(begin(test, 1, 5), 0);
	assert_only_the_second_is_read(test, 0);
}

TEST(a_writer_that_died_before_its_first_word_blocks_nobody)
{
	AUTO(lane_free) struct test_lane *test = lane_new();

	*begin(test, 1, 5) = 0;
	finish(begin(test, 1, 5), 0);
	assert_only_the_second_is_read(test, 0);
}

TEST(a_signal_handler_does_not_wait_behind_its_own_thread)
{
	AUTO(lane_free) struct test_lane *test = lane_new();

	begin(test, gettid(), 5);
	finish(begin(test, gettid(), 5), 0);
	assert_only_the_second_is_read(test, 0);
}

TEST(a_record_with_any_bit_of_its_values_changed_is_counted_as_lost)
{
	for (unsigned bit = 64; bit < 5 * 64; bit++) {
		AUTO(lane_free) struct test_lane *test = lane_new();

		finish(begin(test, 1, 5), 0)[bit / 64] ^= (uint64_t)1 << bit % 64;
		finish(begin(test, 1, 5), 0);
		assert_only_the_second_is_read(test, 1);
	}
}

TEST(a_gap_has_the_count_of_what_was_dropped_since_the_last)
{
	AUTO(lane_free) struct test_lane *test = lane_new();
	static const uint64_t totals[] = { 7, 7, 10 };

	for (size_t i = 0; i < COUNT_OF(totals); i++) {
		uint64_t *record = begin(test, 1, HEAD_WORDS + 1);

		record[HEAD_WORDS] = totals[i];
		finish(record, GAP_SITE);
	}
	test->lane.lost = 12;
	read_once(test, 0);
	assert_int_equal(test->gaps.count, 2);
	assert_int_equal(test->gaps.items[0], 7);
	assert_int_equal(test->gaps.items[1], 3);
	assert_int_equal(lane_reader_count_lost(&test->reader), 12);
}

TEST(with_goroutines_a_gap_is_shown_at_once_and_has_a_length)
{
	AUTO(lane_free) struct test_lane *test = lane_new();
	uint64_t written_ns = finish(begin(test, 1, 5), 0)[2] & ~TIME_IS_NS;

	test->reader.has_goroutines = true;
	test->lane.lost = 3;

	uint64_t lost_ns = clock_now_ns();

	read_once(test, 0);
	assert_int_equal(test->reader.records.count, 3);
	assert_int_equal(test->reader.records.items[1].lost, 3);
	assert_int_equal(test->reader.records.items[1].time_ns, written_ns);
	assert_true(test->reader.records.items[2].time_ns >= lost_ns);
	read_once(test, 0);
	assert_int_equal(test->gaps.count, 1);
}

TEST(reading_goes_on_after_the_head_was_overwritten)
{
	AUTO(lane_free) struct test_lane *test = lane_new();

	test->lane.head = 0x4141414141414140;
	read_once(test, 0);
	finish(begin(test, 1, 5), 0);
	read_once(test, 0);
	assert_int_equal(test->gaps.count, 1);
	assert_int_equal(test->gaps.items[0], LOST_UNKNOWN);
	assert_int_equal(test->read.count, 1);
}

RUN_TESTS(cmocka_unit_test(records_of_every_size_are_read_in_order_lap_after_lap),
	  cmocka_unit_test(a_preempted_writer_is_waited_for_and_holds_the_time_back),
	  cmocka_unit_test(a_dead_writer_blocks_nobody),
	  cmocka_unit_test(a_writer_that_died_before_its_first_word_blocks_nobody),
	  cmocka_unit_test(a_signal_handler_does_not_wait_behind_its_own_thread),
	  cmocka_unit_test(a_record_with_any_bit_of_its_values_changed_is_counted_as_lost),
	  cmocka_unit_test(a_gap_has_the_count_of_what_was_dropped_since_the_last),
	  cmocka_unit_test(with_goroutines_a_gap_is_shown_at_once_and_has_a_length),
	  cmocka_unit_test(reading_goes_on_after_the_head_was_overwritten))
