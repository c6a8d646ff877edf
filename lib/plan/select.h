// SPDX-License-Identifier: GPL-2.0-or-later
/* Which functions of a file a pattern means. */
#pragma once

#include "binary/symbols.h"
#include "plan/pattern.h"

struct match {
	struct binary *binary;
	uint64_t vaddr;
	const char *name; /* lasts as long as the binary */
	bool is_literal;  /* asked for by exactly this name */
};

typedef VECTOR(struct match) match_vector;

/* Adds one match for each address. */
void select_matches(struct binary *binary, const struct pattern *pattern, match_vector *out);

/* Drops from `matches`, all in one file, what `pattern` means under any of its names. */
void select_exclude(match_vector *matches, const struct pattern *pattern);

/* Sorts the matches of one file by address, and keeps the best name for each. */
void select_merge(match_vector *matches);
