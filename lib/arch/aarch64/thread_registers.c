// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/thread_registers.h"
#include "arch/aarch64/encoding.h"

const int arch_call_registers[6] = { 0, 1, 2, 3, 4, 5 };

void arch_order_registers(const struct user_regs_struct *given,
			  uint64_t registers[UNWIND_REGISTERS])
{
	memcpy(registers, given->regs, sizeof(given->regs));
	registers[SP] = given->sp;
	registers[PC] = given->pc;
}
