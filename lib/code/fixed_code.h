// SPDX-License-Identifier: GPL-2.0-or-later
/* Code that must stay where it is, because the kernel or the program goes by its address. */
#pragma once

#include "binary/binary.h"

struct fixed_range {
	struct range vaddrs;
	const char *reason;
};

struct fixed_code {
	VECTOR(struct fixed_range) ranges; /* in order; no two overlap */
	bool handles_faults;		   /* it is known to look up the address of a fault */
	bool may_split_stacks;
};

const struct fixed_code *fixed_code_of(struct binary *binary);
