// SPDX-License-Identifier: GPL-2.0-or-later
/* Names close to a pattern that matched nothing. A zeroed collection is empty. */
#pragma once

#include "base/buffer.h"
#include "binary/binary.h"
#include "pattern/pattern.h"

enum {
	MAX_SUGGESTIONS = 4
};

struct suggestions {
	size_t count;
	size_t distance; /* only the closest are kept */
	const char *names[MAX_SUGGESTIONS];
	const char *remark; /* on why nothing matched, or NULL */
};

void suggest_from(struct suggestions *suggestions, struct binary *binary,
		  const struct pattern *pattern);

/* Adds "; did you mean ...?", if there is anything to suggest. */
void suggest_describe(const struct suggestions *suggestions, struct buffer *out);
