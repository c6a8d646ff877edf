// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A routine makes the rest of a system call that was interrupted. It then adds up
 * the result, puts back the registers from a frame on the stack, and goes on after the program's
 * own instruction. It needs no tracer for that.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/user.h>

enum {
	CONTINUATION_SIZE = 32
};

extern const bool arch_has_continuation;
extern const uint8_t arch_continuation[CONTINUATION_SIZE];

struct ended_call {
	long number;
	uint64_t args[6];
	long result;
};

/* The routine reads it in this order. */
struct continuation_frame {
	uint64_t done;	  /* bytes that were written before; if any were, the call cannot fail */
	uint64_t args[4]; /* the program's, from the second on */
	uint64_t pc;
	uint64_t stack_pointer;
	uint64_t number;
	uint64_t deadline_ns; /* of a wait */
};

/* For a thread that is stopped. False unless it is just after a system call. */
bool arch_read_ended_call(const struct user_regs_struct *registers, struct ended_call *out);

/* Has it make the call again with `args`. `frame_address` is to have the frame by then. */
void arch_enter_continuation(struct user_regs_struct *registers, uint64_t routine_address,
			     uint64_t frame_address, const uint64_t args[6]);

/* From the routine's system call, back to the end of the program's, which has this result. */
void arch_leave_continuation(struct user_regs_struct *registers,
			     const struct continuation_frame *frame, long result);
