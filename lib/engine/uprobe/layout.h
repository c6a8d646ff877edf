// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Groups sites into events. Removing an event makes the kernel wait for tens of milliseconds,
 * however many probes it has, but the probes of one event must have the same fields. So fields are
 * numbered, not named, and sites are padded to a few shapes.
 */
#pragma once

#include "base/buffer.h"
#include "plan/site.h"

/*
 * Where every hit is needed but only those that pass the filter need their stack, a site is in two
 * events with the same fields, of which exactly one records each hit.
 */
enum filter_side {
	SIDE_NONE,
	SIDE_PASSING,
	SIDE_FAILING, /* it comes right after the other, has the filter negated, and no stack */
};

struct shape {
	bool is_uretprobe;
	bool has_stack;
	bool is_auxiliary; /* only a whole event can be turned off, so those sites keep apart */
	const struct filter *filter; /* or NULL; each site has its own fetches for the fields */
	enum filter_side side;
	unsigned words;
	unsigned blocks;
	unsigned block_words;
	bool has_comm; /* the thread's name ends the record, at its own length */
};

struct group {
	struct shape shape;
	site_vector sites;
};

typedef VECTOR(struct group) group_vector;

void layout_group(const struct site *const *sites, size_t count, group_vector *out);
void layout_free(group_vector *groups);

#define layout_free_by_scope layout_free

bool layout_is_same_shape(struct shape a, struct shape b);

/* The shape of the SIDE_FAILING event that goes with this one. */
struct shape layout_complement(struct shape passing);

/* The event's filter as the kernel takes it, for the caller to free; or NULL. */
char *layout_filter(struct shape shape);

/* Adds the site's line for uprobe_events. Its first field, `id`, tells it from the others. */
void layout_define(struct buffer *out, const char *event, const char *path, const struct site *site,
		   struct shape shape, uint32_t id);

/* Where each fetch is in a record whose id is at `id_offset`, for the caller to free. */
uint16_t *layout_place_slots(const struct site *site, struct shape shape, size_t id_offset);

/* Without the thread's name. */
size_t layout_record_size(struct shape shape, size_t id_offset);
