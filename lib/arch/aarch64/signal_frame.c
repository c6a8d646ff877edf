// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/signal_frame.h"

#include <signal.h>

#include "base/unaligned.h"

#define FIELD(name) read_u64(bytes + offsetof(ucontext_t, name))

_Static_assert(offsetof(ucontext_t, uc_mcontext.__reserved) + 8 <= SIGNAL_FRAME_PREFIX,
	       "the head of the first record is looked at");

/* The first of the records that follow the registers is always that of the vector registers. */
bool arch_read_signal_frame(const uint8_t *bytes, uint64_t address, struct signal_frame *out)
{
	const uint64_t first_record = (uint64_t)sizeof(struct fpsimd_context) << 32 | FPSIMD_MAGIC;

	if (FIELD(uc_mcontext.__reserved) != first_record || FIELD(uc_flags) || FIELD(uc_link))
		return false;
	*out = (struct signal_frame){
		.pc = FIELD(uc_mcontext.pc),
		.pc_address = address + offsetof(ucontext_t, uc_mcontext.pc),
		.stack_pointer = FIELD(uc_mcontext.sp),
		.alternate_start = FIELD(uc_stack.ss_sp),
		.alternate_end = FIELD(uc_stack.ss_sp) + FIELD(uc_stack.ss_size),
	};
	return true;
}
