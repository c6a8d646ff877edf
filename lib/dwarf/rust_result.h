// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a Rust function leaves a result that is more than one scalar. For this folder only. */
#pragma once

#include "dwarf/die.h"
#include "dwarf/scope.h"

/* Whether the callers say where to store the result. */
enum hidden_address {
	ADDRESS_IS_NOT_PASSED,
	ADDRESS_MAY_BE_PASSED,
	ADDRESS_IS_PASSED,
};

/*
 * The scope's parameters are where DWARF has them, and its result where C would return it.
 * `may_be_changed` if the compiler knew every caller, and was free to drop what none of them uses.
 */
enum hidden_address rust_result_place(struct scope *scope, Dwarf_Die *function,
				      bool may_be_changed);
