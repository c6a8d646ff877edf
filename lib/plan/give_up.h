// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes functions out of a running trace, with the sites that only they needed. A function that
 * stays may have jumped to one that goes, and gets return sites instead: see auxiliary.h.
 */
#pragma once

#include "plan/auxiliary.h"

/* A zeroed one is empty. */
struct give_up {
	traced_vector functions;
	site_vector helpers; /* sites that are no function's own: auxiliary ones, and hooks */
	struct withdrawal withdrawal;
};

/*
 * Fills an empty vector, by the sites' indexes, with a function that is still traced and cannot do
 * without the site; or NULL.
 */
void give_up_list_owners(const struct plan *plan, traced_vector *out);

/*
 * Refuses the sites that are no longer needed, and adds to the plan those that are now. The other
 * parts of a split function join the functions. `seen` is as for auxiliary_withdraw(), or is
 * NULL if no sites may be added.
 */
void give_up_begin(struct give_up *give_up, struct plan *plan, const tail_caller_vector *seen);

/* The records from this time on are read without the old sites, and the new ones are on by then. */
void give_up_complete(const struct give_up *give_up, uint64_t time_ns);

void give_up_free(struct give_up *give_up);
