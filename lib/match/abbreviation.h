// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * When a pattern is taken for a short name, as a debugger takes it. That never comes before a match
 * of the full name, in any file. For this folder only.
 */
#pragma once

#include "match/query.h"
#include "match/search.h"

/* Whether to try it in a file in which the pattern has just matched nothing. */
bool abbreviation_is_due(const struct search *search, const struct query *query);

/* Says what the short name has matched. */
void abbreviation_report(const struct search *search, const struct query *query,
			 const match_vector *matches);

/* For a pattern of -N that means nothing in the matches' file as it stands. */
void abbreviation_exclude(const struct search *search, const struct query *query,
			  const struct pattern *exclusion, match_vector *matches);
