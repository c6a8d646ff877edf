// SPDX-License-Identifier: GPL-2.0-or-later
/* A limit on CPU time, for a library's function that some input would keep busy for ever. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Runs `work`, and abandons it once it has used that much CPU time, which must be under a second.
 * So it may not allocate or lock anything. False if it was abandoned, or itself returned false.
 */
bool watchdog_run(bool (*work)(void *context), void *context, uint64_t limit_ns);
