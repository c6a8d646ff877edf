// SPDX-License-Identifier: GPL-2.0-or-later
/* The user's choices that shape a plan. */
#pragma once

#include <stdint.h>

#include "base/vector.h"

enum returns_choice {
	RETURNS_AUTO,
	RETURNS_SITES,
	RETURNS_URETPROBE
};

struct value_options {
	VECTOR(const char *) expressions;
	VECTOR(const char *) conditions; /* all must hold */
	bool has_no_args;
	bool are_unshown; /* the view shows no values, so only conditions need any */
	uint64_t string_limit;
};
