// SPDX-License-Identifier: GPL-2.0-or-later
/* --max-overhead on an engine that cannot tell its hits. */
#include "session/overhead_cap.h"

#include "unit.h"

struct listener {
	struct reporter reporter;
	unsigned warnings;
};

static void on_message(struct reporter *reporter, enum report_level level, const char *text)
{
	assert_int_equal(level, REPORT_WARNING);
	assert_non_null(strstr(text, "the limit is not being kept"));
	((struct listener *)reporter)->warnings++;
}

static bool count_nothing(const struct engine *engine, hit_count_vector *out)
{
	(void)engine;
	(void)out;
	return false;
}

TEST(a_second_without_counts_is_said_once_and_more_ends_the_trace)
{
	static const struct cost_ops blind = { .count_hits = count_nothing };
	struct listener listener = { .reporter.message = on_message };
	struct engine engine = { .costs = &blind, .options.max_overhead_ppm = 1 };
	struct arming arming = { .engine = &engine, .plan.reporter = &listener.reporter };
	struct overhead_cap cap = { .arming = &arming };
	struct error err;

	assert_true(overhead_cap_step(&cap, false, &err));
	assert_int_equal(listener.warnings, 0);
	cap.hot.failing_ns -= SECOND;
	while (overhead_cap_step(&cap, false, &err))
		;
	overhead_cap_end(&cap);
	assert_int_equal(listener.warnings, 1);
	assert_non_null(strstr(err.text, "cannot keep to --max-overhead"));
	overhead_cap_free(&cap);
}

RUN_TESTS(cmocka_unit_test(a_second_without_counts_is_said_once_and_more_ends_the_trace))
