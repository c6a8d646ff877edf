// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A tracefs that is only in memory. It takes the place of lib/engine/uprobe/tracefs_io.c when a
 * target is linked, so no target can reach the real one. It has one CPU.
 */
#pragma once

#include <stdint.h>

/* How the record of every event begins, with the fields of all the kinds side by side. */
struct raw_start {
	uint16_t type, flags;
	uint32_t tid;
	uint64_t address; /* or the flags of a new task */
	uint32_t id;	  /* or the thread that is born, or that called exec */
} __attribute__((packed));

enum {
	RAW_BIRTH = 1,
	RAW_END,
	RAW_EXEC,
	RAW_FIRST_PROBE
};

/* Adds a page to the buffer that was opened last. */
void tracefs_give_page(const void *page);
