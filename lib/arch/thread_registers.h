// SPDX-License-Identifier: GPL-2.0-or-later
/* The registers of another process's thread, as ptrace and /proc give them. */
#pragma once

#include <sys/user.h>

#include "arch/stack.h"

/* Those that hold a system call's arguments, and keep them while it runs. */
extern const int arch_call_registers[6];

/* Puts them in DWARF's order, the program counter last. */
void arch_order_registers(const struct user_regs_struct *given,
			  uint64_t registers[UNWIND_REGISTERS]);
