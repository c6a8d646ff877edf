// SPDX-License-Identifier: GPL-2.0-or-later
/* What passes between the unwinder and an engine that can walk stacks itself. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

/* One frame of the machine's, as it was met. */
struct unwind_step {
	uint64_t pc;
	uint64_t stack_pointer;
	const struct unwind_rule *rule; /* NULL if the code is in no file */
};

typedef VECTOR(struct unwind_step) unwind_step_vector;

/* A stack that has been walked already. */
struct unwind_returns {
	const uint64_t *addresses; /* innermost first */
	size_t count;
	bool is_cut;
};

/* As a signal found it. */
struct interrupted_thread {
	uint64_t *registers;  /* by DWARF number */
	const uint8_t *stack; /* what the copy has from its stack pointer up */
	size_t stack_size;
};

enum stub_exit {
	STUB_NOT_IN,
	STUB_LEFT,
	STUB_STUCK, /* it is in a stub, and no more is known */
};

/* Puts a thread that is in the engine's code back where it is in the program's. */
typedef enum stub_exit unwind_leave_fn(const void *context, struct interrupted_thread *thread);
