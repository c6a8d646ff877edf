// SPDX-License-Identifier: GPL-2.0-or-later
/* Comparing strings of which only the beginning may be known. For this folder only. */
#pragma once

#include "trace/value.h"

/* In order, so that the least of two is their conjunction. */
enum verdict {
	VERDICT_NO,
	VERDICT_OPEN, /* it depends on what was cut off */
	VERDICT_YES,
};

static inline enum verdict verdict_of(bool holds)
{
	return holds ? VERDICT_YES : VERDICT_NO;
}

enum verdict strings_equal(const struct value *a, const struct value *b);
enum verdict strings_match(const struct value *text, const struct value *glob);
