// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes made-up records of an engine that reports faults and remembers words. */
#include "values/builtin.h"
#include "values/decode.h"

/* After them, since cmocka has a fail() of its own. */
#include "unit.h"

enum {
	POINTER = 0x5000,
	NUMBER = 77
};

/* An exit's fetch, as the engine lays it out. */
struct recalled {
	uint64_t began_with;
	struct fetch_status status;
	uint64_t word;
};

static struct value decode_int(struct recalled record, struct range stack_before,
			       struct range stack_now)
{
	static const struct guarded_fetch remember = { { .key = 1 }, NO_FETCH, NO_FETCH };
	static const struct guarded_fetch recall = { { REMEMBERED_WORD, 1, .key = 1 },
						     NO_FETCH,
						     0 };
	static const struct fetch_span span = { .size = sizeof(int) };
	const struct decoder decoder = { DECODER_SCALAR, .type = builtin_type("int"),
					 .bytes = { &span, 1 } };
	const struct fetch_plan entry_plan = { &remember, .fetch_count = 1 };
	const struct fetch_plan exit_plan = { &recall, .fetch_count = 1 };
	AUTO(arena_free) struct arena arena = { 0 };
	uint64_t pointer = POINTER;
	const uint8_t *entry_bytes = (const uint8_t *)&pointer,
		      *exit_bytes = (const uint8_t *)&record + offsetof(struct recalled, word);
	const bool no = false, yes = true;
	struct fetched entry = { &entry_plan, &entry_bytes, .has_status = &no,
				 .moving_stack = stack_before };
	struct fetched exit = { &exit_plan, &exit_bytes, .has_status = &yes,
				.entry = fetched_copy(&entry, &arena), .moving_stack = stack_now };

	/* The entry's record is long gone. */
	pointer = 0;
	return decode_values(&exit, (struct decoders){ &decoder, 1 }, &arena).items[0];
}

static struct value decode_in_place(struct recalled record)
{
	return decode_int(record, (struct range){ 0 }, (struct range){ 0 });
}

static void assert_number(struct value value)
{
	assert_int_equal(value.kind, VALUE_SIGNED);
	assert_int_equal(value.integer, NUMBER);
}

static void assert_reason(struct value value, const char *reason)
{
	assert_int_equal(value.kind, VALUE_UNAVAILABLE);
	assert_string_equal(value.text.bytes, reason);
}

TEST(a_value_behind_another_calls_word_is_not_shown)
{
	assert_number(decode_in_place((struct recalled){ POINTER, { WORD, FAULT_NONE }, NUMBER }));
	assert_reason(
		decode_in_place((struct recalled){ POINTER + 8, { WORD, FAULT_NONE }, NUMBER }),
		"its address was lost before the return");
}

TEST(a_word_must_have_moved_with_the_stack_that_it_points_into)
{
	struct range before = { POINTER - 0x100, POINTER + 0x100 }, now = { 0x8000, 0x9000 };

	assert_number(
		decode_int((struct recalled){ 0x8f00, { WORD, FAULT_NONE }, NUMBER }, before, now));
	assert_reason(
		decode_int((struct recalled){ POINTER, { WORD, FAULT_NONE }, NUMBER }, before, now),
		"its address was lost before the return");
}

TEST(a_fault_counts_only_if_it_took_bytes_of_the_value)
{
	assert_number(
		decode_in_place((struct recalled){ POINTER, { 4, FAULT_BAD_POINTER }, NUMBER }));
	assert_reason(
		decode_in_place((struct recalled){ POINTER, { 3, FAULT_BAD_POINTER }, NUMBER }),
		BAD_POINTER);
	assert_reason(decode_in_place((struct recalled){ POINTER, { 0, FAULT_SECCOMP }, 0 }),
		      "not read under seccomp");
	assert_reason(decode_in_place((struct recalled){ POINTER, { 0, UINT32_MAX }, 0 }),
		      BAD_POINTER);
}

RUN_TESTS(cmocka_unit_test(a_value_behind_another_calls_word_is_not_shown),
	  cmocka_unit_test(a_word_must_have_moved_with_the_stack_that_it_points_into),
	  cmocka_unit_test(a_fault_counts_only_if_it_took_bytes_of_the_value))
