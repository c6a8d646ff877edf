// SPDX-License-Identifier: GPL-2.0-or-later
/* What unwinding needs to know about the processor. Registers have their DWARF numbers. */
#pragma once

#include "arch/arch.h"

enum {
	UNWIND_REGISTERS = 33, /* room for any processor's integer registers and program counter */
	MAX_FRAME_SETUP_SIZE = 64,
};

struct stack_facts {
	int register_count; /* the program counter is the last */
	uint64_t preserved; /* REGISTER_BITs of the callee-saved registers */
};

extern const struct stack_facts stack_facts;

/* A frame that has no unwind table. The CFA is the stack pointer that the caller had. */
struct frame_shape {
	int cfa_register;
	int64_t cfa_offset;
	int return_offset;	  /* from the CFA; 0 if the address is in the link register */
	int frame_pointer_offset; /* from the CFA; 0 if the caller's was not saved */
	bool is_cfa_too_low;	  /* the offsets from it are right, but the frame may go on above */
};

/* At a function's first instruction, and at the one that returns. */
struct frame_shape arch_shape_at_entry(void);

/* In the body of a function that keeps a frame pointer. */
struct frame_shape arch_shape_with_frame_pointer(void);

/* In a Go function whose stack has grown by `size` since its entry. */
struct frame_shape arch_shape_in_go(int64_t size);

/* The length of the code that sets up a frame pointer, if a function begins so; otherwise 0. */
size_t arch_prologue_length(const uint8_t *code, size_t size, struct frame_shape *shape);

/*
 * If a signal handler returns to this code and it needs no table: how far above the stack pointer
 * the interrupted registers are, in DWARF's order. Otherwise 0.
 */
int arch_signal_registers(const uint8_t *code, size_t size);

/* Without its pointer authentication code. */
static inline uint64_t arch_return_address(uint64_t saved)
{
#ifdef __aarch64__
	/* Only the processor knows how many bits that has. One that has none ignores xpaclri. */
	register uint64_t address __asm__("x30") = saved;

	__asm__("hint #7" : "+r"(address));
	return address;
#else
	return saved;
#endif
}
