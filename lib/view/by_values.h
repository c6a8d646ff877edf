// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives events their `by` and `totals`, in a live trace or a saved one. */
#pragma once

#include "plan/plan_options.h"
#include "trace/event.h"
#include "view/tally.h"

/*
 * No stage after it may keep an event. A total is signed, unsigned, a float or unavailable. The
 * options, which may be NULL, have been parsed before. Without --by or --total it returns `next`.
 */
struct sink *by_values_new(struct sink *next, const struct value_options *options,
			   struct tally *tally);
