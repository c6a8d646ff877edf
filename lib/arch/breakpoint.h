// SPDX-License-Identifier: GPL-2.0-or-later
/* What a uprobe does to the code of a process. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
	MAX_BREAKPOINT_SIZE = 5
};

/*
 * The bytes that a uprobe has replaced at the start of `memory`, or 0 if there is none. `original`
 * is the file's code. Both have MAX_BREAKPOINT_SIZE bytes.
 */
size_t arch_breakpoint_size(const uint8_t *memory, const uint8_t *original);

/* A function that does nothing, for timing probes on the two kinds of instruction. */
struct probe_trial {
	uint8_t code[12];
	size_t emulated_at;
	size_t stepped_at;
};

extern const struct probe_trial arch_probe_trial;
