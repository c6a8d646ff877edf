// SPDX-License-Identifier: GPL-2.0-or-later
/* Applies --if to a saved trace that is balanced. The calls that pass nest as they would live. */
#pragma once

#include "pattern/pattern.h"
#include "trace/event.h"
#include "values/request.h"
#include "view/tally.h"

/*
 * A call that only `within` selects is not tested; no `patterns` select all. All the arguments must
 * outlive it.
 */
struct sink *replay_condition_new(struct sink *next, struct request *request,
				  const pattern_vector *patterns, const pattern_vector *within,
				  struct tally *tally);
