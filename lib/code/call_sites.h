// SPDX-License-Identifier: GPL-2.0-or-later
/* Visits the instructions that call or jump to given addresses: xrefs, confirmed by decoding. */
#pragma once

#include "code/cfg.h"
#include "code/xrefs.h"

struct call_site {
	const struct cfg *cfg; /* of the caller; it lasts only for the visit */
	const struct instruction *instruction;
	uint64_t target; /* a function, a PLT entry or a GOT entry */
	void *value;	 /* what `targets` has for it */
	/* The GOT entry was loaded into this, which may since hold another; or NO_REGISTER. */
	int via_register;
};

typedef void call_site_fn(void *context, const struct call_site *site);

/* A target that has more than `limit` xrefs is passed over. */
void call_sites_visit(struct binary *binary, const struct map *targets, size_t limit,
		      call_site_fn *visit, void *context);

/* The same for some of what xrefs_find() gave. */
void call_sites_visit_references(struct binary *binary, const struct map *targets,
				 const struct xref *xrefs, size_t count, call_site_fn *visit,
				 void *context);
