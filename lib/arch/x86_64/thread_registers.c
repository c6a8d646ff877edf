// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "arch/thread_registers.h"

/* di si dx r10 r8 r9 */
const int arch_call_registers[6] = { 5, 4, 1, 10, 8, 9 };

void arch_order_registers(const struct user_regs_struct *given,
			  uint64_t registers[UNWIND_REGISTERS])
{
	const uint64_t ordered[] = {
		given->rax, given->rdx, given->rcx, given->rbx, given->rsi, given->rdi,
		given->rbp, given->rsp, given->r8,  given->r9,	given->r10, given->r11,
		given->r12, given->r13, given->r14, given->r15, given->rip,
	};

	memcpy(registers, ordered, sizeof(ordered));
}
