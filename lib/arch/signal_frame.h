// SPDX-License-Identifier: GPL-2.0-or-later
/* Recognises the context that the kernel saves on a stack before it runs a signal handler. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	SIGNAL_FRAME_ALIGNMENT = 16,
	SIGNAL_FRAME_PREFIX = 480, /* no more of one is looked at */
};

struct signal_frame {
	uint64_t pc;
	uint64_t pc_address; /* where that is saved */
	uint64_t stack_pointer;
	/* The thread's sigaltstack at that time; empty if it had none. */
	uint64_t alternate_start, alternate_end;
};

/*
 * Whether the SIGNAL_FRAME_PREFIX bytes that were at `address` begin a ucontext_t of the kernel's
 * making. Its handler may have returned long ago.
 */
bool arch_read_signal_frame(const uint8_t *bytes, uint64_t address, struct signal_frame *out);
