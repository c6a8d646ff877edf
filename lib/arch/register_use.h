// SPDX-License-Identifier: GPL-2.0-or-later
/* Liveness of one register: whether the code ahead reads its value before overwriting it. */
#pragma once

#include "arch/arch.h"

enum result_use {
	RESULT_IGNORED,
	RESULT_READ,
	RESULT_PASSED_ON, /* the caller returns with the register untouched */
};

/* What the code from `at` on, which follows a call, does with the result in `reg`. */
enum result_use register_use_of_result(const uint8_t *code, size_t size, size_t at, int reg);

/* Whether a function is seen to read `reg` before it sets it, on some path up to a call. */
bool register_use_is_read(const uint8_t *code, size_t size, int reg);

/* Whether this instruction reads or overwrites `reg`, and which. Each processor defines it. */
bool arch_touches_register(const uint8_t *code, size_t size, int reg, enum result_use *use);

/* An instruction that does nothing but set one register or one place in memory. */
struct assignment {
	struct operand to;
	struct operand from; /* a whole word that is copied, or an address; else with NO_REGISTER */
	bool is_load;
	bool sets_flags; /* as well, so that it may be there for their sake */
};

/* False for any other instruction, and for some such. Each processor defines it. */
bool arch_assignment(const uint8_t *code, size_t size, struct assignment *out);
