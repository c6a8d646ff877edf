// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * How a stub of the jump engine calls the recorder. Each processor's recorder_entry.S has the other
 * side: it saves the registers, and restores them.
 */
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include "arch/arch.h"
#include "base/buffer.h"

struct hit_code {
	/* Offsets in the buffer. */
	size_t recorder;
	size_t descriptor;
	unsigned red_zone; /* the bytes below the stack pointer that are in use */
	bool is_go;	   /* the goroutine register says where the stack ends */
};

struct hit_facts {
	size_t size; /* the most that one hit appends */
	unsigned red_zone;
	unsigned go_red_zone;
	int saved_registers;
	int program_counter; /* its DWARF number */
	/* As the kernel names the clock source that the cycle counter is. */
	const char *clock_source;
};

extern const struct hit_facts hit_facts;

/* The code is position-independent. */
void arch_add_hit(struct hit_code hit, struct buffer *out);

enum {
	MAX_SAVED_REGISTERS = 34
};

/* What a thread that is at RECORDER_RAISED says of its hit. */
struct raised_hit {
	uint64_t saved_address; /* of the program's registers, by DWARF number */
	uint64_t name;		/* as in the descriptor */
};

struct raised_hit arch_raised_hit(const struct user_regs_struct *registers);

/* Takes the thread out of the recorder, back to `pc` and the registers that it had there. */
void arch_undo_hit(struct user_regs_struct *registers, const uint64_t *saved, uint64_t pc);

uint64_t arch_read_ticks(void);

/* Whether a program can read its thread pointer with no system call, and with no fault. */
bool arch_reads_thread_pointer(void);

/* Of a thread that ptrace holds. */
bool arch_thread_pointer(pid_t tid, uint64_t *out);

/* Sets it, where Go without cgo leaves it 0 in all its threads and never reads it. */
bool arch_lend_thread_pointer(pid_t tid, uint64_t value);
