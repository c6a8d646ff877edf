// SPDX-License-Identifier: GPL-2.0-or-later
/* Says why a pattern has matched nothing. */
#pragma once

#include "match/query.h"
#include "match/search.h"

/* Always fails. */
bool no_match_explain(const struct search *search, const struct query *query, struct error *err);
