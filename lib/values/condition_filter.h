// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The part of a condition that can be tested on fetched words, with no decoding, so that an engine
 * can drop a hit before it is recorded.
 */
#pragma once

#include "values/condition.h"

struct filter {
	enum expr_kind kind; /* EXPR_AND, EXPR_OR or EXPR_COMPARE */
	const struct filter *left;
	const struct filter *right;

	/* A comparison is of the first `size` bytes of a fetch, an integer, with a constant. */
	enum comparison comparison;
	struct fetch fetch;
	uint8_t size; /* 1, 2, 4 or 8 */
	bool is_signed;
	uint64_t constant; /* in that integer's range, and sign-extended */
};

/* A filter that drops no entry which would pass the condition; NULL if it would drop none. */
const struct filter *condition_filter(const struct condition *condition,
				      const struct fetch_plan *entry,
				      const struct fetch_limits *limits, struct arena *arena);
