// SPDX-License-Identifier: GPL-2.0-or-later
/* What compiled code shows of the registers in which a function returns something. */
#pragma once

#include "code/cfg.h"

/* How a function leaves a register with a value that it has no use for itself. */
enum left_value {
	LEFT_NOTHING,
	LEFT_LOADED, /* from memory, which a volatile read does even if the value is not needed */
	LEFT_COMPUTED,
};

/* The most that any way to a return shows. */
enum left_value result_register_left(const struct cfg *function, int reg);

/*
 * Whether the caller reads, after this call, a register that the call need not preserve. Only the
 * code counts that is reached in no other way: where paths join, one may bring an undefined value.
 */
bool result_register_is_read(const struct cfg *caller, const struct instruction *call, int reg);
