// SPDX-License-Identifier: GPL-2.0-or-later
/* Picks the instruction to probe, in order to see an entry or an exit. */
#pragma once

#include "plan/body.h"

struct place {
	const struct instruction *instruction;
	struct condition condition; /* a hit counts only if this holds */
	int64_t stack_delta;	    /* add to the stack pointer there to get the one at entry */
};

/* What must be the same at the probe as at the entry or exit that it stands for. */
struct needs {
	uint64_t registers; /* REGISTER_BITs */
	bool memory;
	bool stack_pointer;
};

/* On failure the error is a reason, such as "it begins with a trap". */
bool place_entry(const struct body *body, struct needs needs, struct place *out, struct error *err);
bool place_exit(const struct body *body, const struct body_exit *exit, struct needs needs,
		struct place *out, struct error *err);
