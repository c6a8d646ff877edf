// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Follows the argument that has the address of a result in memory, if the function has such a
 * result. There must be an llvm_results.address_register.
 */
#pragma once

#include "code/cfg.h"

struct address_use {
	bool is_stored_through;
	bool is_passed_on; /* it is in an argument register at some call */
	bool is_returned;  /* it is in the result register at every exit, and each is a return */
	bool is_kept;	   /* it never leaves its register, and each exit is a return */
};

struct address_use result_address_use(const struct cfg *function);

static inline bool result_address_is_used(struct address_use use)
{
	return use.is_stored_through || use.is_passed_on || use.is_returned;
}

/* If this call passes an address in the caller's frame: how far above its stack pointer that is. */
bool result_address_in_frame(const struct cfg *caller, const struct instruction *call,
			     int64_t *offset);
