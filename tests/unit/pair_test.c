// SPDX-License-Identifier: GPL-2.0-or-later
#include "stage.h"
#include "unit.h"

#define STAGE AUTO(stage_free) struct stage *stage = stage_new()
#define TOP 0x7ff000000000

static void enter(struct stage *stage, char function, uint64_t depth)
{
	stage_hit(stage, ACTION_ENTER, function, TOP - depth * 16, 0);
}

static void leave(struct stage *stage, char function, uint64_t depth, uint64_t result)
{
	stage_hit(stage, ACTION_RETURN, function, TOP - depth * 16, result);
}

TEST(a_return_from_before_the_trace_closes_nothing)
{
	STAGE;

	leave(stage, 'b', 1, 1);
	enter(stage, 'c', 1);
	leave(stage, 'c', 1, 2);
	leave(stage, 'a', 0, 3);
	assert_string_equal(stage_finish(stage), "c( )c=2 ");
}

TEST(frames_that_are_passed_over_end_unwound)
{
	STAGE;

	enter(stage, 'a', 0);
	enter(stage, 'b', 1);
	enter(stage, 'c', 2);
	enter(stage, 'd', 1);
	leave(stage, 'a', 0, 7);
	assert_string_equal(stage_finish(stage),
			    "a( b( c( )c<unwound> )b<unwound> d( )d<unwound> )a=7 ");
}

TEST(another_functions_return_at_the_same_position_lends_no_value)
{
	STAGE;

	enter(stage, 'a', 0);
	leave(stage, 'b', 0, 7);
	assert_string_equal(stage_finish(stage), "a( )a<unwound> ");
}

TEST(a_computed_jump_is_followed_only_into_its_target)
{
	STAGE;

	for (const char *next = "bc"; *next; next++) {
		enter(stage, 'a', 0);
		stage_hit(stage, ACTION_JUMP, 'a', TOP, stage_address('b'));
		enter(stage, *next, 0);
		leave(stage, *next, 0, 5);
	}
	assert_string_equal(stage_finish(stage), "a( b( )b=5 )a=5 a( )a<tail> c( )c=5 ");
}

TEST(a_loop_to_the_entry_is_one_call)
{
	STAGE;

	enter(stage, 'a', 0);
	stage_hit(stage, ACTION_LOOP, 'a', TOP, 0);
	enter(stage, 'a', 0);
	leave(stage, 'a', 0, 1);
	assert_string_equal(stage_finish(stage), "a( )a=1 ");
}

TEST(a_return_after_a_gap_is_given_only_to_a_function_that_runs_once)
{
	STAGE;

	stage->functions[0].is_outermost = true;
	enter(stage, 'a', 0);
	enter(stage, 'b', 1);
	stage_record(stage, RECORD_LOST);
	stage_record(stage, RECORD_RESUMED);
	leave(stage, 'b', 1, 2);
	leave(stage, 'a', 0, 1);
	assert_string_equal(stage_finish(stage), "a( b( lost )b<unseen> )a=1 ");
}

/* Runs a random call, of which some throw to a caller, and writes down the trace it should give. */
static bool play(struct stage *stage, uint64_t *seed, uint64_t depth, struct buffer *expected)
{
	char function = (char)('a' + next_random(seed) % STAGE_FUNCTIONS);
	bool catches = depth == 0 || next_random(seed) % 3 == 0, throws = false;
	int result = (int)(next_random(seed) % 100);

	enter(stage, function, depth);
	buffer_format(expected, "%c( ", function);
	for (uint64_t calls = depth < 8 ? next_random(seed) % 4 : 0; calls && !throws; calls--)
		throws = !play(stage, seed, depth + 1, expected) && !catches;
	if (throws || (depth && next_random(seed) % 10 == 0)) {
		buffer_format(expected, ")%c<unwound> ", function);
		return false;
	}
	leave(stage, function, depth, result);
	buffer_format(expected, ")%c=%d ", function, result);
	return true;
}

TEST(random_trees_with_exceptions_are_rebuilt_exactly)
{
	for (uint64_t first_seed = 1; first_seed <= 300; first_seed++) {
		AUTO(buffer_free) struct buffer expected = { 0 };
		uint64_t seed = first_seed;
		STAGE;

		play(stage, &seed, 0, &expected);
		assert_string_equal(stage_finish(stage), buffer_string(&expected));
	}
}

static void withdraw_now(struct stage *stage)
{
	calls_expect_switch(stage->calls, ++stage->now_ns);
	calls_advance(stage->calls, stage->now_ns);
}

/* The import has no jump on record, since it left from its library's code. */
TEST(an_import_that_goes_on_to_a_rejected_call_survives_two_withdrawals)
{
	static const struct condition never = {
		.kind = EXPR_COMPARE,
		.comparison = COMPARE_UNEQUAL,
		.operands = { { .literal.kind = VALUE_SIGNED }, { .literal.kind = VALUE_SIGNED } },
	};
	static const struct capture rejecting = { .condition = &never };
	static const struct period until_withdrawn = { .until_ns = 2 };
	STAGE;

	stage->functions[0].is_import = stage->functions[1].is_import = true;
	stage->functions[0].library_exits = &until_withdrawn;
	stage->functions[1].capture = &rejecting;
	enter(stage, 'a', 0);
	withdraw_now(stage);
	enter(stage, 'b', 0);
	withdraw_now(stage);
	assert_string_equal(stage_finish(stage), "a( )a<unseen> ");
}

RUN_TESTS(cmocka_unit_test(a_return_from_before_the_trace_closes_nothing),
	  cmocka_unit_test(frames_that_are_passed_over_end_unwound),
	  cmocka_unit_test(another_functions_return_at_the_same_position_lends_no_value),
	  cmocka_unit_test(a_computed_jump_is_followed_only_into_its_target),
	  cmocka_unit_test(a_loop_to_the_entry_is_one_call),
	  cmocka_unit_test(a_return_after_a_gap_is_given_only_to_a_function_that_runs_once),
	  cmocka_unit_test(an_import_that_goes_on_to_a_rejected_call_survives_two_withdrawals),
	  cmocka_unit_test(random_trees_with_exceptions_are_rebuilt_exactly))
