// SPDX-License-Identifier: GPL-2.0-or-later
/* The instruction that makes a system call, and those that give it its number. */
#pragma once

#include "arch/arch.h"

struct system_call_form {
	uint8_t bytes[4];
	size_t size;
	int number_register;
	uint64_t kept_by_calls; /* the REGISTER_BITs that a function gives back as they were */
	uint64_t changed;	/* those that a system call changes */
};

extern const struct system_call_form arch_system_call;

/*
 * If all that the instruction does is give the low 32 bits of `reg` a constant or those of another
 * register, this says which: a constant is the offset from NO_REGISTER.
 */
bool arch_copy_source(const uint8_t *code, size_t length, int reg, struct operand *out);
