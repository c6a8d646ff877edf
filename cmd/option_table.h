// SPDX-License-Identifier: GPL-2.0-or-later
/* Every option, once: its parsing, its help and so its completion come from the same row. */
#pragma once

#include "session/config.h"

struct option_spec;

typedef bool option_fn(const struct option_spec *spec, const char *value, struct config *config,
		       struct error *err);

struct option_spec {
	char letter; /* or 0 */
	const char *name;
	const char *argument; /* what help calls it, or its |-separated choices; NULL if none */
	const char *help;
	option_fn *apply;
	size_t field;	/* the offset of what it sets in struct config */
	uint64_t least; /* of a count; the value of a mode or constant; that of the first choice */
	uint64_t most;
	const char
		*abbreviations[4]; /* they keep this meaning, though a later option shares them */
	const char *implied;	   /* the argument, if it may be left out */
};

/* Ends with a row that has no name. */
extern const struct option_spec option_table[];

/* Adds a comma- or space-separated list of ids, or a comma-separated one that has names. */
bool option_add_pids(struct config *config, const char *list, struct error *err);
