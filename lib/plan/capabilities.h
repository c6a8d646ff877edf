// SPDX-License-Identifier: GPL-2.0-or-later
/* What an engine can do, and at what cost. The engine fills it in, and the planner asks. */
#pragma once

#include "values/fetch.h"

struct capabilities {
	struct fetch_limits fetches;
	/* Of a record: values leave these for the pairing, whose fetches may be added later. */
	unsigned reserved_words;

	/* Why no site may go there, as the kind of instruction that it is; or NULL. */
	const char *(*refusal)(const struct instruction *instruction, bool has_shadow_stack);
	/* The least that a hit there costs the target, on a fast machine. */
	uint64_t (*hit_ns)(const struct instruction *instruction);
	uint64_t min_hit_ns; /* a site that costs more looks for a cheaper neighbour */

	bool has_uretprobes;
	bool removes_sites; /* some, while the others go on */
	/* A site at a call is reached by a call, which overwrites the last return address. */
	bool calls_its_stubs;
	bool hits_again_after_fault; /* once a handler has mended the fault of a site's instruction
				      */
};
