// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/jump_state.h"
#include "recorder/meter.h"
#include "unit.h"

static uint64_t price(struct site_cost cost)
{
	struct jump_engine jump = { .meter.sites = { .items = &cost, .count = 1 } };
	struct site site = { .hit_ns = 30 };

	return hit_meter_ops.hit_cost_ns(&jump.engine, &site);
}

TEST(one_slow_hit_does_not_set_the_price_of_a_site_that_is_seldom_hit)
{
	for (uint64_t timed = 1; timed <= 20; timed++)
		assert_int_equal(price((struct site_cost){ 3 * timed, timed, MAX_TIMED_NS }),
				 price((struct site_cost){ .hits = 1 }));
}

TEST(a_site_that_is_hit_often_has_its_measured_price)
{
	assert_in_range(price((struct site_cost){ 4000, 250, 500000 }), 1950, 2010);
}

RUN_TESTS(cmocka_unit_test(one_slow_hit_does_not_set_the_price_of_a_site_that_is_seldom_hit),
	  cmocka_unit_test(a_site_that_is_hit_often_has_its_measured_price))
