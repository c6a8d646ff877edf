// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks for the user's patterns in the target's files. */
#pragma once

#include "base/map.h"
#include "binary/cache.h"
#include "config.h"
#include "plan/select.h"

/* Begin with the first field set and the rest zeroed. */
struct search {
	const struct config *config;
	struct binary_cache cache;
	pattern_vector implied;	    /* stands in when the user gave no pattern */
	struct map matched;	    /* patterns */
	VECTOR(match_vector) found; /* a vector for each file, until the caller takes them */
};

bool search_file(struct search *search, const char *path, struct error *err);
bool search_process(struct search *search, pid_t pid, struct error *err);

/* Fails, and says why, if a pattern has matched nothing. */
bool search_check(struct search *search, struct error *err);

void search_clear_found(struct search *search);
void search_free(struct search *search);
