// SPDX-License-Identifier: GPL-2.0-or-later
/* The unwind rules that need only the stack pointer and the frame register, as nearly all do. */
#pragma once

#include "unwind/steps.h"

enum simple_kind {
	SIMPLE_OUTERMOST,
	SIMPLE_UNKNOWN,
	SIMPLE_LINKED,	/* the return address is in the link register */
	SIMPLE_STACKED, /* it is at `return_offset` */
};

struct simple_rule {
	enum simple_kind kind;
	bool is_from_frame; /* the CFA goes by the frame register, not the stack pointer */
	bool keeps_frame;   /* the caller has the same frame register */
	bool saves_frame;   /* the caller's is at `frame_offset` */
	int64_t cfa_offset;
	int64_t return_offset; /* these two are from the CFA */
	int64_t frame_offset;
};

/* False if the step had no rule, or one that is a guess or is not simple. */
bool simple_rule_of(const struct unwind_step *step, struct simple_rule *out);

/* Whether the step's address is one that a call leaves, or the one at which a stack ends. */
bool simple_rule_is_at_return(const struct unwind_step *step);
