// SPDX-License-Identifier: GPL-2.0-or-later
/* The BEGIN..END of one --span. */
#pragma once

#include "pattern/pattern.h"

enum {
	MAX_SPANS = 16
};

struct span_pattern {
	const char *text;
	pattern_vector begin, end; /* one pattern each */
};

typedef VECTOR(struct span_pattern) span_vector;

/* Adds to `spans` only if the text is valid and new. The text must outlive them. */
bool spans_add(span_vector *spans, const char *text, struct error *err);

/* Whether one of them is spelt so. */
bool spans_have(const span_vector *spans, const char *text);

void spans_free(span_vector *spans);
