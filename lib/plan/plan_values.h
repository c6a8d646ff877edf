// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives sites the fetches that values need, for this folder only. */
#pragma once

#include "plan/file_plan.h"

/* Parses the options into plan->request. */
bool plan_values_init(struct plan *plan, struct error *err);

/* Notes which of the added names, such as pid, the match has a use of its own for. */
void plan_values_survey(struct plan *plan, const struct match *match);

/* NULL if a condition does not resolve at the match, which is then not to be traced. */
const struct capture *plan_values_capture(struct plan *plan, const struct match *match);

/* Warns of those matches and of doubtful options, unless plan_check() is going to fail. */
void plan_values_warn(struct plan *plan);

/* Adds what an entry probe must not slide across. */
struct constraints plan_values_constrain(const struct capture *capture,
					 struct constraints constraints);

/* A probe finds a global by its distance from the pc, so only in its own file. */
bool plan_values_return_reads_global(const struct capture *capture);

/* Makes the action, which is of this site, report `traced` with its values. */
void plan_values_attach(struct file_plan *file, struct site *site, struct action *action,
			const struct traced *traced);

/* Fetches its result at its exits, and at those of all that it jumps to. */
void plan_values_fetch_result(struct file_plan *file, const struct traced *traced);

/* At one site, for its return and return-site actions. */
void plan_values_fetch_result_at(const struct file_plan *file, struct site *site,
				 const struct traced *traced);
