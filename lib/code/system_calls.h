// SPDX-License-Identifier: GPL-2.0-or-later
/* The instructions at which a file's code may make certain system calls. */
#pragma once

#include "binary/binary.h"

typedef VECTOR(uint64_t) vaddr_vector;

/*
 * Adds, in order, each system-call instruction whose number is among `numbers`, or is not a
 * constant. False if the file may have more, in code whose instructions are not known.
 */
bool system_calls_find(struct binary *binary, const long *numbers, size_t count, vaddr_vector *out);

/* Whether one that was found makes none of those calls after all. It takes a scan of the file. */
bool system_calls_rule_out(struct binary *binary, const long *numbers, size_t count,
			   uint64_t vaddr);
