// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives sites the fetches that values need, for this folder only. */
#pragma once

#include "plan/file_plan.h"

/* Parses the options into plan->request. */
bool captures_init(struct plan *plan, struct error *err);

/* NULL if a condition does not resolve at the match, which is then not to be traced. */
const struct capture *captures_make(struct plan *plan, const struct match *match);

/* Tells of those matches and of doubtful options, unless plan_check() is going to fail. */
void captures_warn(struct plan *plan);

/* Adds what an entry probe must not slide across. */
struct needs captures_needs(const struct capture *capture, struct needs needs);

/* Makes the action, which is of this site, report `traced` with its values. */
void captures_attach(struct object *object, struct site *site, struct action *action,
		     struct traced *traced);

/* Fetches its result at its exits, and at those of all that it jumps to. */
void captures_fetch_result(struct object *object, const struct traced *traced);

/* At one site, for its returns and landings. */
void captures_fetch_result_at(const struct object *object, struct site *site,
			      const struct traced *traced);
