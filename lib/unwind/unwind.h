// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * From a thread's registers and a copy of the top of its stack to its callers. No process is read,
 * and all that is worked out stays with the binaries, so it serves every process that maps them.
 */
#pragma once

#include "arch/stack.h"
#include "binary/binary.h"
#include "trace/event.h"
#include "unwind/steps.h"

struct unwind_sample {
	uint64_t pc;
	uint64_t registers[UNWIND_REGISTERS];
	uint64_t known;	   /* the REGISTER_BITs of those that are given */
	const void *stack; /* from the stack pointer up */
	size_t stack_size;
	bool is_entry; /* of a function, which is to come first, before anything inlined in it */
	unwind_leave_fn *leave_stubs; /* may be NULL */
	const void *context;
};

/* What a JIT compiler has made. */
struct generated_code {
	struct backtrace place; /* of the address that was asked about */
	uint64_t start;		/* of the function */
	uint64_t framed_from; /* from here on it is taken to have a frame pointer; or UINT64_MAX */
};

/* What would have taken a cut stack further. */
enum unwind_shortage {
	SHORT_OF_NOTHING,
	SHORT_OF_REGISTERS,
	SHORT_OF_STACK,
};

/* Zero it, and set `locate` and `context`. */
struct unwinder {
	/* The file with code at a run-time address, or NULL. `bias` is that minus its vaddr. */
	struct binary *(*locate)(void *context, uint64_t address, uint64_t *bias);
	/* For an address that is in no file. May be NULL. */
	bool (*identify)(void *context, uint64_t address, struct generated_code *out);
	void *context;
	enum unwind_shortage shortage; /* of the last stack */
	unwind_step_vector steps;      /* of the last one that unwind() was given */
	VECTOR(const struct stack_frame *) frames;
};

/*
 * The list lasts until the next call, and its frames as long as their binaries. Code that is in
 * no file, and is not identified, has a frame in which nothing is known. The stack is cut unless
 * its end was reached.
 */
struct backtrace unwind(struct unwinder *unwinder, const struct unwind_sample *sample);

/* The same for one that has been walked. The other arguments are as in a sample. */
struct backtrace unwind_walked(struct unwinder *unwinder, uint64_t first_pc, bool is_entry,
			       struct unwind_returns returns);

void unwinder_free(struct unwinder *unwinder);
