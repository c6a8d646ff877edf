// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells the recorder what to fetch at a site, and the reader where that is in the record. */
#pragma once

#include "arch/hit.h"
#include "plan/site.h"
#include "recorder/shared.h"

struct hit_format {
	const struct site *site;
	uint16_t words; /* of the whole record */
	const uint16_t *offsets;
	const bool *has_status;
	const struct shared_reads *shared; /* or NULL */
};

/* By the sites' indexes. One whose site is NULL has not been armed. */
typedef VECTOR(struct hit_format) hit_format_vector;

/* `words` is 0 if the recorder could not make such a record. */
struct hit_format descriptor_format(const struct site *site, struct arena *arena);

/*
 * Appends a struct site_descriptor, and gives all that a hit needs but the recorder's place.
 * `is_first`: no other hit comes before it at its address.
 */
struct hit_code descriptor_add_site(const struct hit_format *format, uint64_t bias, unsigned load,
				    bool is_first, struct buffer *out);

/* The same for the hook on a system call. */
struct hit_code descriptor_add_hook(enum hook_kind kind, bool is_go_code, struct buffer *out);
