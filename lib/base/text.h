// SPDX-License-Identifier: GPL-2.0-or-later
/* String predicates and comparisons. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool text_starts(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

bool text_equal_but_for_spaces(const char *a, const char *b);
bool text_ends(const char *text, const char *suffix);
bool text_is_decimal(const char *text);

/* What follows the last slash. */
const char *text_basename(const char *path);

/* Whether `text` is one of the space-separated words of `list`. */
bool text_in_list(const char *text, const char *list);

/* Edits between two strings, case aside and a swap being one; any excess is limit + 1. */
size_t text_distance(const char *a, const char *b, size_t limit);
