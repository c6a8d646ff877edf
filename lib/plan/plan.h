// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns matches into probe sites. It reads files, and touches neither a process nor the kernel. */
#pragma once

#include "base/map.h"
#include "base/reporter.h"
#include "plan/select.h"
#include "plan/site.h"

struct plan_options {
	bool wants_returns;
	size_t most_functions;
};

/* Begin with the first two fields set and the rest zeroed. */
struct plan {
	struct plan_options options;
	struct reporter *reporter;
	site_vector sites; /* only ever appended to */
	VECTOR(struct traced *) functions;
	size_t skipped;
	struct map objects; /* binary -> struct object */
};

/*
 * Plans matches of one file. One that is planned already is passed over, and one that cannot be
 * probed safely is reported and skipped.
 */
bool plan_add(struct plan *plan, const match_vector *matches, struct error *err);

/* Gives up the functions that depend on a site which the kernel would not take. */
void plan_refuse(struct plan *plan, struct site *site);

void plan_free(struct plan *plan);
