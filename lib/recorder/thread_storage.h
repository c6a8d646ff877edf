// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a thread's own variables as its C library would, but changes nothing. For this folder only.
 */
#pragma once

#include "recorder/machine.h"
#include "values/fetch.h"

/*
 * Sets `*out` to the address that `base` stands for; see arch/location.h. `entry` is the address of
 * the GOT entry, for a base that has one.
 */
__attribute__((visibility("hidden"))) enum fetch_fault
thread_storage_find(struct space_state *space, int base, uint64_t entry, uint64_t *out);
