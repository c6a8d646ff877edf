// SPDX-License-Identifier: GPL-2.0-or-later
/* The usual columns and values are written by short cuts, which must change nothing. */
#include "base/memory.h"
#include "unit.h"
#include "view/call_tree.h"
#include "view/columns.h"

/* Of any length. */
static uint64_t any_number(uint64_t *seed)
{
	uint64_t bits = next_random(seed) << 33 ^ next_random(seed) << 16 ^ next_random(seed);

	return bits >> next_random(seed) % 64;
}

TEST(the_usual_columns_are_the_same_when_they_are_chosen)
{
	AUTO(buffer_free) struct buffer usual = { 0 }, chosen = { 0 };
	struct columns columns = { { COLUMN_TIME, COLUMN_PID, COLUMN_TID, COLUMN_DURATION },
				   4,
				   true };
	struct column_writer by_default, by_choice;
	uint64_t seed = 1;

	column_writer_init(&by_default, (struct column_style){ 0 });
	column_writer_init(&by_choice, (struct column_style){ .columns = columns });
	for (int i = 0; i < 10000; i++) {
		struct column_values values = { .time_ns = any_number(&seed),
						.duration_ns = i % 8 ? any_number(&seed) : NO_TIME,
						.pid = (pid_t)any_number(&seed),
						.tid = (pid_t)any_number(&seed) };

		usual.length = chosen.length = 0;
		column_writer_add(&by_default, &usual, &values);
		column_writer_add(&by_choice, &chosen, &values);
		assert_string_equal(buffer_string(&usual), buffer_string(&chosen));
	}
}

TEST(numbers_in_a_list_are_written_as_printf_does)
{
	AUTO(buffer_free) struct buffer out = { 0 }, expected = { 0 };
	uint64_t seed = 1;

	for (int i = 0; i < 10000; i++) {
		uintmax_t bits = (i % 2 ? any_number(&seed) : ~any_number(&seed)) ?: 1;
		const struct value values[] = {
			{ "s", VALUE_SIGNED, .integer = (intmax_t)bits },
			{ "u", VALUE_UNSIGNED, .integer = bits },
			{ NULL, VALUE_POINTER, .integer = bits },
			{ "r", VALUE_REGISTER, .integer = (uint64_t)(int32_t)bits },
		};

		out.length = expected.length = 0;
		text_add_values(&out, (struct values){ values, COUNT_OF(values) });
		buffer_format(&expected, "s=%jd, u=%ju, %#jx, r=%d", (intmax_t)bits, bits, bits,
			      (int32_t)bits);
		assert_string_equal(buffer_string(&out), buffer_string(&expected));
	}
}

TEST(long_and_odd_names_are_written_in_full)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	const struct value values[] = {
		{ "a_name_that_is_longer_than_thirty_two_bytes", VALUE_SIGNED, .integer = 1 },
		{ "gr\xc3\xb6\xc3\x9f", VALUE_SIGNED, .integer = 2 },
		{ "a\nb\x7f", VALUE_POINTER, .integer = 0 },
	};

	text_add_values(&out, (struct values){ values, COUNT_OF(values) });
	assert_string_equal(buffer_string(&out), "a_name_that_is_longer_than_thirty_two_bytes=1, "
						 "gr\xc3\xb6\xc3\x9f=2, a\\nb\\x7f=NULL");
}

static void emit_call(struct sink *sink, enum event_type type, pid_t tid)
{
	static const struct function function = { .name = "f" };
	struct call call = { .id = tid, .tid = tid, .function = &function };

	sink_emit(sink, &(struct event){ type, .call = &call });
}

TEST(the_calls_of_many_threads_at_once_are_each_one_line)
{
	enum {
		THREADS = 40
	};
	AUTO(buffer_free) struct buffer out = { 0 }, expected = { 0 };
	struct columns columns = { { COLUMN_TID }, 1, true };
	struct sink *tree = call_tree_new(&out, (struct column_style){ .columns = columns });

	for (int i = 0; i < THREADS; i++) {
		emit_call(tree, EVENT_ENTER, 100 + i);
		buffer_format(&expected, "%6d  f()\n", 100 + i);
	}
	for (int i = 0; i < THREADS; i++)
		emit_call(tree, EVENT_EXIT, 100 + i * 7 % THREADS);
	sink_emit(tree, &(struct event){ .type = EVENT_END });
	sink_free(tree);
	assert_string_equal(buffer_string(&out), buffer_string(&expected));
}

RUN_TESTS(cmocka_unit_test(the_calls_of_many_threads_at_once_are_each_one_line),
	  cmocka_unit_test(the_usual_columns_are_the_same_when_they_are_chosen),
	  cmocka_unit_test(numbers_in_a_list_are_written_as_printf_does),
	  cmocka_unit_test(long_and_odd_names_are_written_in_full))
