// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each load of a stub takes a system call, which costs as much as thirty plain hits. So where
 * several fetches load through one pointer, as for the members of a struct, one read comes first
 * and takes the bytes of all. It is in the record, before the fetches, and the reader ignores it.
 * A fetch whose bytes it did not get makes its own loads.
 */
#pragma once

#include "plan/site.h"
#include "recorder/shared.h"

struct shared_read {
	struct fetch fetch; /* its last load is of the block */
	uint16_t status_at; /* in words, from the start of the record's data */
};

struct shared_reads {
	size_t count;
	size_t words;		    /* of the record, for all */
	struct shared_read items[]; /* those with fewer loads are first */
};

/* For the site's fetches that have a status. It keeps within both limits. NULL if none. */
const struct shared_reads *shared_reads_plan(const struct site *site, const bool *has_status,
					     size_t max_count, size_t max_words,
					     struct arena *arena);

/* Finds the read that spares `fetch` the most loads. Its own status is at `status_at`. */
bool shared_reads_find(const struct shared_reads *reads, const struct fetch *fetch,
		       size_t status_at, struct shared_source *out);
