// SPDX-License-Identifier: GPL-2.0-or-later
#include "pattern/span_pattern.h"

#include "base/text.h"

static void span_pattern_free(struct span_pattern *span)
{
	patterns_free(&span->begin);
	patterns_free(&span->end);
}

static bool split_at(const char *dots, struct span_pattern *span, struct error *err)
{
	AUTO(free) char *begin = string_slice(span->text, dots - span->text);

	if (patterns_add(&span->begin, begin, err) && patterns_add(&span->end, dots + 2, err))
		return true;
	span_pattern_free(span);
	return false;
}

static bool is_parent_folder(const char *text, const char *dots)
{
	return dots[-1] == '/' && dots[2] == '/' && memchr(text, '@', dots - text);
}

bool spans_add(span_vector *spans, const char *text, struct error *err)
{
	struct span_pattern span = { .text = text };

	if (spans_have(spans, text))
		return true;
	if (spans->count == MAX_SPANS)
		return fail(err, "there can be only %d spans", MAX_SPANS);
	error_set(err, 0, "expected two patterns with .. between them");
	/* A path or a regular expression may have two dots of its own. */
	for (const char *dots = text; (dots = strstr(dots, "..")); dots++) {
		if (dots > text && dots[2] && !is_parent_folder(text, dots) &&
		    split_at(dots, &span, err)) {
			vector_push(spans, span);
			return true;
		}
	}
	return false;
}

bool spans_have(const span_vector *spans, const char *text)
{
	vector_each(span, spans) {
		if (text_equal(span->text, text))
			return true;
	}
	return false;
}

void spans_free(span_vector *spans)
{
	vector_each(span, spans)
		span_pattern_free(span);
	vector_free(spans);
}
