// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Picks the instruction to probe, in order to see an entry or an exit. An engine may refuse some
 * instructions and charge several times as much for others, so a probe slides to a cheap neighbour
 * where exactly the same calls and values are seen.
 */
#pragma once

#include "base/map.h"
#include "code/cfg.h"
#include "plan/capabilities.h"

enum caller_place {
	CALLER_AS_AT_ENTRY,
	CALLER_IN_REGISTER,
	CALLER_ON_STACK,
};

struct place {
	const struct instruction *instruction;
	struct branch_condition condition; /* a hit counts only if this holds */
	int64_t stack_delta;	  /* add to the stack pointer there to get the one at entry */
	enum caller_place caller; /* where the return address is */
	int64_t caller_at;	  /* the register, or the offset from the stack pointer at entry */
};

struct constraints {
	/* These must be the same at the probe as at the entry or exit that it stands for. */
	uint64_t registers; /* REGISTER_BITs */
	bool floats;	    /* all the SIMD registers */
	bool memory;
	bool stack_pointer;

	const struct map *order; /* addresses that the probe must not slide across; or NULL */
	bool has_shadow_stack;
	const struct capabilities *capabilities;
};

/* On failure the error is a reason, such as "it begins with a trap". */
bool place_entry(const struct cfg *cfg, struct constraints constraints, struct place *out,
		 struct error *err);
bool place_exit(const struct cfg *cfg, const struct cfg_exit *exit, struct constraints constraints,
		struct place *out, struct error *err);

/* Where a call has just returned to. Other paths may lead there too. */
bool place_return_site(const struct cfg *cfg, const struct instruction *call,
		       struct constraints constraints, struct place *out);

/* Why an instruction cannot be probed, or NULL if it can. */
const char *place_refusal(const struct instruction *instruction, struct constraints constraints);
