// SPDX-License-Identifier: GPL-2.0-or-later
/* What a function does with the memory that one of its arguments points to. */
#pragma once

#include "code/cfg.h"

/* LLVM infers the last two as well, and then removes the stores by which a caller filled it in. */
enum pointer_use {
	POINTER_KEEPS,
	POINTER_INITIALISES, /* on every way to a return it writes bytes that it has not read */
	POINTER_NEVER_READS, /* it only stores through the pointer, or compares it */
};

enum {
	POINTER_BYTES = 256 /* that are told apart; any after them count as the last */
};

struct pointer_reads {
	bool escapes;	   /* so that any byte may be read */
	bool may_be_freed; /* it is passed as to free(), which is not counted as escaping */
	bool is_read[POINTER_BYTES]; /* on some path */
};

/* `pointer` is a register or a slot of the stack, as at the entry, and points to `size` bytes. */
enum pointer_use pointer_use_of(const struct cfg *function, struct operand pointer, uint64_t size,
				struct pointer_reads *out);
