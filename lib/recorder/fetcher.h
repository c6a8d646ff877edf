// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes a site's fetches. None of them can fault. For this folder only. */
#pragma once

#include "recorder/machine.h"

typedef uint64_t __attribute__((aligned(1), may_alias)) any_word;

/* One of the steps that cannot fail, and give one word. It passes over the step's operand. */
static inline __attribute__((always_inline)) uint64_t fetcher_run_sure(const struct fetch_step **at,
								       const uint64_t *registers)
{
	const struct fetch_step *step = *at;

	if (step->kind == STEP_REGISTER)
		return registers[step->reg];
	if (step->kind == STEP_SURE_LOAD)
		return registers[step->reg]
			       ? *(const volatile any_word *)(registers[step->reg] + step->offset)
			       : 0;

	uint64_t operand = *(const any_word *)++*at;

	return step->kind == STEP_CONSTANT ? operand : *(const volatile any_word *)operand;
}

#pragma GCC visibility push(hidden)

/* With `is_blank`, each fetch that has a status fails unmade, unless the pairing needs it. */
void fetcher_run(struct space_state *space, const struct site_descriptor *site,
		 const uint64_t *registers, uint64_t *out, bool is_blank);

/* For a site that has tests. */
bool fetcher_passes_tests(struct space_state *space, const struct site_descriptor *site,
			  const uint64_t *registers);

#pragma GCC visibility pop
