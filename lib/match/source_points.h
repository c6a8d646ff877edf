// SPDX-License-Identifier: GPL-2.0-or-later
/* Matches source lines, inlined instances and USDT probes. For this folder only. */
#pragma once

#include "match/select.h"

void source_points_select_line(struct binary *binary, const struct pattern *pattern,
			       match_vector *out);
void source_points_select_usdt(struct binary *binary, const struct pattern *pattern,
			       match_vector *out);

/*
 * Adds the inlined instances of the functions in `out` from `first` on. If there are none of those,
 * the pattern is tried on the names of all inlined functions.
 */
void source_points_select_inlined(struct binary *binary, const struct pattern *pattern,
				  size_t first, match_vector *out);
