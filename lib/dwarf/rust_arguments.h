// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the arguments of a Rust function that DWARF does not locate. For this folder only. */
#pragma once

#include "dwarf/locate.h"
#include "dwarf/rust_result.h"

/* The scope's parameters are where DWARF has them. `may_be_changed` is as for the result. */
void rust_arguments_complete(struct scope *scope, const struct moment *entry,
			     enum hidden_address address, bool may_be_changed);
