// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/clock.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/leb128.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/worker.h"
#include "unit.h"

TEST(a_map_agrees_with_an_array_through_random_changes)
{
	enum {
		KEYS = 500
	};
	AUTO(map_free) struct map map = { 0 };
	bool present[KEYS] = { 0 };
	uint64_t seed = 1;

	for (int i = 0; i < 100000; i++) {
		uint64_t key = next_random(&seed) % KEYS;
		void *expected = present[key] ? &present[key] : NULL;

		assert_ptr_equal(map_get(&map, key << 12), expected);
		present[key] = next_random(&seed) % 2;
		if (present[key])
			map_put(&map, key << 12, &present[key]);
		else
			assert_ptr_equal(map_take(&map, key << 12), expected);
	}
}

TEST(numbers_are_written_exactly)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	buffer_signed(&out, INT64_MIN);
	buffer_fixed(&out, UINT64_MAX, 0, 21);
	buffer_fixed(&out, 42, 3, 7);
	buffer_char(&out, ' ');
	buffer_hex(&out, 0);
	buffer_hex(&out, UINT64_MAX);
	assert_string_equal(
		buffer_string(&out),
		"-9223372036854775808 18446744073709551615  0.042 0x00xffffffffffffffff");
}

TEST(numbers_of_every_length_are_written_as_printf_does)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	AUTO(buffer_free) struct buffer expected = { 0 };
	uint64_t seed = 7;

	for (uint64_t i = 0, power = 1; i < 20000; i++, power = i % 20 ? power * 10 : 1) {
		const uint64_t wide = (uint64_t)next_random(&seed) << 32 ^ next_random(&seed);
		const uintmax_t numbers[] = { i, i * 10000, power - 1, power, wide % power };

		for (size_t k = 0; k < COUNT_OF(numbers); k++) {
			uintmax_t number = numbers[k];

			out.length = expected.length = 0;
			buffer_unsigned(&out, number);
			buffer_fixed(&out, number, 0, 6);
			buffer_fixed(&out, number, 3, 32);
			buffer_fixed(&out, number, 6, 0);
			buffer_format(&expected, "%ju%6ju%28ju.%03ju%ju.%06ju", number, number,
				      number / 1000, number % 1000, number / 1000000,
				      number % 1000000);
			assert_string_equal(buffer_string(&out), buffer_string(&expected));
		}
	}
}

TEST(no_control_code_or_broken_character_survives_escaping)
{
	static const char *const cases[][4] = {
		/* input, plain, quoted, JSON */
		{ "a\"\\", "a\"\\", "a\\\"\\\\", "a\\\"\\\\" },
		{ "\n\033", "\\n\\x1b", "\\n\\x1b", "\\n\\u001b" },
		{ "é€", "é€", "é€", "é€" },
		{ "\xc2\x9b", "\\xc2\\x9b", "\\xc2\\x9b", "\\u009b" },
		{ "\xff\xc3", "\\xff\\xc3", "\\xff\\xc3", "\\\\xff\\\\xc3" },
		{ "\xc0\x80", "\\xc0\\x80", "\\xc0\\x80", "\\\\xc0\\\\x80" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		for (int style = ESCAPE_PLAIN; style <= ESCAPE_JSON; style++) {
			AUTO(buffer_free) struct buffer out = { 0 };

			escape_text(&out, cases[i][0], style);
			assert_string_equal(buffer_string(&out), cases[i][1 + style]);
		}
	}
}

TEST(distance_counts_a_swap_as_one_edit_and_stops_at_its_limit)
{
	assert_int_equal(text_distance("parse", "PARSE", 2), 0);
	assert_int_equal(text_distance("parse", "prase", 2), 1);
	assert_int_equal(text_distance("parse", "pars_x", 2), 2);
	assert_int_equal(text_distance("parse", "compile", 2), 3);
}

TEST(a_file_that_the_kernel_makes_up_is_not_opened_as_a_regular_one)
{
	AUTO(close) int program = file_open_regular(-1, "/proc/self/exe");

	assert_true(program >= 0);
	assert_int_equal(file_open_regular(-1, "/proc/self/status"), -1);
}

TEST(leb128_stops_at_the_end_of_its_input_and_at_the_width_of_its_type)
{
	static const struct {
		const char *bytes;
		size_t size;
		int width;
		bool is_whole;
		size_t taken;
		uint64_t number;
	} cases[] = {
		{ "\x00\x01", 2, 64, true, 1, 0 },
		{ "\xe5\x8e\x26", 3, 64, true, 3, 624485 },
		{ "\x81\x80\x00", 3, 32, true, 3, 1 },
		{ "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", 10, 64, true, 10, UINT64_MAX },
		{ "\xff\xff\xff\xff\x7f", 5, 32, true, 5, UINT32_MAX },
		/* Truncated. */
		{ "\x01", 0, 64, false, 0, 0 },
		{ "\x81\x81\x01", 2, 64, false, 2, 129 },
		{ "\x81\x01", 1, 32, false, 1, 1 },
		/* Overlong. */
		{ "\x81\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01", 11, 64, false, 10, 1 },
		{ "\x81\x80\x80\x80\x80\x01", 6, 32, false, 5, 1 },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const uint8_t *start = (const uint8_t *)cases[i].bytes, *at = start;
		const uint8_t *end = start + cases[i].size;
		uint64_t wide = 0;
		uint32_t narrow = 0;
		bool is_whole = cases[i].width == 64 ? leb128_read(&at, end, &wide)
						     : leb128_read32(&at, end, &narrow);

		assert_int_equal(is_whole, cases[i].is_whole);
		assert_int_equal(at - start, cases[i].taken);
		assert_int_equal(wide | narrow, cases[i].number);
	}
}

static void check_order(void *context, const void *items, size_t count)
{
	uint64_t *next = context;

	for (size_t i = 0; i < count; i++)
		*next += ((const uint64_t *)items)[i] == *next;
}

TEST(a_worker_gets_every_item_in_order_and_can_go_on_after_finishing)
{
	uint64_t next = 0, added = 0;
	struct worker *worker = worker_new(sizeof(added), check_order, &next);

	for (uint64_t total = 1; total < 500000; total *= 4) {
		for (; added < total; added++)
			*(uint64_t *)worker_add(worker) = added;
		worker_finish(worker);
		assert_int_equal(next, total);
	}
	worker_free(worker);
}

struct counter {
	uint64_t next;
	pthread_t last_thread;
};

static void count_items(void *context, const void *items, size_t count)
{
	struct counter *counter = context;

	check_order(&counter->next, items, count);
	counter->last_thread = pthread_self();
}

TEST(a_caller_that_mostly_sleeps_does_the_work_itself)
{
	struct counter counter = { 0 };
	uint64_t added = 0, matched_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	struct worker *worker = worker_new(sizeof(uint64_t), count_items, &counter);

	for (; added < 200000; added++) {
		/* It sleeps for four times as long as it runs, however slow the machine is. */
		while (added % 4096 == 0 && matched_ns < clock_read_ns(CLOCK_THREAD_CPUTIME_ID)) {
			usleep(4000);
			matched_ns += MILLISECOND;
		}
		*(uint64_t *)worker_add(worker) = added;
	}
	assert_true(pthread_equal(counter.last_thread, pthread_self()));
	worker_free(worker);
	assert_int_equal(counter.next, added);
}

RUN_TESTS(cmocka_unit_test(a_caller_that_mostly_sleeps_does_the_work_itself),
	  cmocka_unit_test(a_worker_gets_every_item_in_order_and_can_go_on_after_finishing),
	  cmocka_unit_test(leb128_stops_at_the_end_of_its_input_and_at_the_width_of_its_type),
	  cmocka_unit_test(a_file_that_the_kernel_makes_up_is_not_opened_as_a_regular_one),
	  cmocka_unit_test(a_map_agrees_with_an_array_through_random_changes),
	  cmocka_unit_test(numbers_are_written_exactly),
	  cmocka_unit_test(numbers_of_every_length_are_written_as_printf_does),
	  cmocka_unit_test(no_control_code_or_broken_character_survives_escaping),
	  cmocka_unit_test(distance_counts_a_swap_as_one_edit_and_stops_at_its_limit))
