// SPDX-License-Identifier: GPL-2.0-or-later
/* Fills the table by which the recorder walks stacks; see recorder/stack_format.h. */
#pragma once

#include "recorder/stack_format.h"
#include "unwind/steps.h"

/* Where a stack that has been unwound came from. */
struct walk_origin {
	uint32_t layout;
	uint64_t site_name;
	uint64_t stack_pointer;
};

/* Adds the rules of its frames, up to the first that the recorder could not follow. */
void walk_table_learn(struct walk_table *table, struct walk_origin origin,
		      const unwind_step_vector *steps);
