// SPDX-License-Identifier: GPL-2.0-or-later
/* One CPU's buffer in a tracefs instance, for this folder only. */
#pragma once

#include "engine/record.h"

/* Begin with the first two fields set, `fd` at -1 and the rest zeroed. */
struct ftrace_cpu {
	const char *instance;
	int number;
	int fd;
	void *page;
	struct kbuffer *parser;
	bool is_page_new;
	bool is_in_gap;
	uint64_t last_ns;
	uint64_t lost_shown;
};

/* Leaves `fd` at -1 if the CPU has no buffer yet, which is no failure. */
bool ftrace_cpu_open(struct ftrace_cpu *cpu, struct error *err);
void ftrace_cpu_close(struct ftrace_cpu *cpu);

/* Gives either one end of a gap, or a RECORD_RAW, which has only its time and its bytes. */
bool ftrace_cpu_read(struct ftrace_cpu *cpu, struct record *out);

uint64_t ftrace_cpu_count_lost(const struct ftrace_cpu *cpu);
