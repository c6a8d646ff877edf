// SPDX-License-Identifier: GPL-2.0-or-later
/* One PATTERN of the command line. */
#pragma once

#include <regex.h>
#include <stdint.h>

#include "base/vector.h"

enum pattern_kind {
	PATTERN_NAME, /* literal, or else a glob */
	PATTERN_REGEX,
	PATTERN_INSTRUCTION, /* name+number */
	PATTERN_ADDRESS,
	PATTERN_FILE_OFFSET,
	PATTERN_LINE, /* name:number */
	PATTERN_USDT, /* the name has its prefix */
};

struct pattern {
	char *text; /* as it was typed */
	enum pattern_kind kind;
	char *name;
	char *version; /* after @@, or NULL */
	char *file;    /* after @, or NULL */
	char *source;  /* of SOURCE:NAME, or NULL */
	bool is_glob;
	bool is_whole_function; /* an address or offset with () after it */
	uint64_t number;
	regex_t *regex;

	/* The same text as a debugger reads it, for when it matches nothing; NULL unless a name. */
	struct pattern *abbreviated;
	/* The rest is set only in that one. */
	bool is_abbreviated;
	char *parameters; /* that pick an overload, with their parentheses; or NULL */
	char *part;	  /* of NAME [PART], or NULL */
};

typedef VECTOR(struct pattern) pattern_vector;

/* Adds to `patterns` only if the text is valid. */
bool patterns_add(pattern_vector *patterns, const char *text, struct error *err);
void patterns_free(pattern_vector *patterns);

#define patterns_free_by_scope patterns_free

static inline bool pattern_is_by_name(const struct pattern *pattern)
{
	return pattern->kind != PATTERN_ADDRESS && pattern->kind != PATTERN_FILE_OFFSET;
}

/* Scores: of the names in a file that a pattern matches, only those of the highest are meant. */
enum {
	RANK_NONE = 0,
	RANK_WILDCARD = 1,
	RANK_PATH = 2, /* literally, but by a plain path that Rust's source has for the name */
	RANK_LITERAL = 3,
};

/* The length of a name without the (PARAMETERS) and [PART] that may tell it from its namesakes. */
size_t pattern_unlabelled_length(const char *name);

/* How exactly the pattern matches a function's name; RANK_NONE if it does not. */
unsigned pattern_rank(const struct pattern *pattern, const char *name);
