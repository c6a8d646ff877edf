// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The routine through which a borrowed thread makes system calls. Left alone after any of them, it
 * closes a descriptor, puts back the signal mask and the registers, and goes on with the program.
 * It uses no stack.
 */
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include "base/buffer.h"

enum injection_entry {
	INJECTION_FINISH, /* makes no call */
	INJECTION_CALL,
	INJECTION_OPEN, /* the call's result is the descriptor to close */
};

struct injected_call {
	enum injection_entry entry;
	long number;
	uint64_t args[6];
	int fd; /* to close, or -1 */
};

extern const size_t arch_routine_size;

/* For a thread that PTRACE_INTERRUPT has stopped. The routine goes at a multiple of 16. */
void arch_write_routine(pid_t tid, const struct user_regs_struct *saved, uint64_t signal_mask,
			struct buffer *out);

/* Changes a copy of the saved registers. */
void arch_enter_routine(struct user_regs_struct *registers, uint64_t routine_address,
			const struct injected_call *call);

uint64_t arch_pc(const struct user_regs_struct *registers);
void arch_set_pc(struct user_regs_struct *registers, uint64_t pc);
uint64_t arch_stack_pointer(const struct user_regs_struct *registers);
long arch_call_result(const struct user_regs_struct *registers);

/* Whether the kernel may yet move the pc back, to restart the system call before it. */
bool arch_is_in_call(const struct user_regs_struct *registers);

/* At the stop before a system call: has the kernel skip it, as the call numbered -1. */
void arch_skip_call(pid_t tid, struct user_regs_struct *registers);

/* Sets the registers up so that the instruction at the pc makes this call. */
void arch_load_call(struct user_regs_struct *registers, long number, const uint64_t args[6]);
