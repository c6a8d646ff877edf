// SPDX-License-Identifier: GPL-2.0-or-later
/* Between the recorder and each processor's recorder_entry.S. For this folder only. */
#pragma once

#include "arch/hit_inline.h"
#include "recorder/shared.h"

/* Of a system call, on either processor. */
enum {
	RESULT_REGISTER = 0
};

#pragma GCC visibility push(hidden)

/* `registers` are the program's, by DWARF number. */
void recorder_hit(struct space_state *space, const struct site_descriptor *site,
		  const uint64_t *registers);

void machine_pause(void);

/* Half 0 or 1 of a SIMD register, which still has the program's value: the recorder uses none. */
void machine_read_float(uint64_t *out, uint64_t number, uint64_t half);

/* The sixth argument is 0. Gives the result, or minus the errno. */
long machine_system_call(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e);

/* Signals this thread. At that stop utrace finds the last two arguments: see arch/hit.h. */
void machine_raise(long tid, long signal, const uint64_t *registers, uint64_t name);

/* Those that hold a system call's number and its first arguments. */
extern const uint8_t machine_call_registers[1 + WATCHED_ARGUMENTS];

#pragma GCC visibility pop
