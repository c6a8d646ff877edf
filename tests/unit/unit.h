// SPDX-License-Identifier: GPL-2.0-or-later
/* cmocka, and the headers that it wants first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* Both define fail(), and a test gets cmocka's. */
#include "base/error.h"

#include <cmocka.h>

/* cmocka 2 deprecates the name, and cmocka 1 lacks its successor. */
#ifdef assert_int_in_range
#undef assert_in_range
#define assert_in_range assert_int_in_range
#endif

#define TEST(claim) static void claim(__attribute__((unused)) void **state)

#define RUN_TESTS(...)                                             \
	int main(void)                                             \
	{                                                          \
		const struct CMUnitTest tests[] = { __VA_ARGS__ }; \
		return cmocka_run_group_tests(tests, NULL, NULL);  \
	}

/* A seeded generator, so that a failure can be repeated. */
static inline uint64_t next_random(uint64_t *seed)
{
	*seed = *seed * 6364136223846793005u + 1442695040888963407u;
	return *seed >> 33;
}
