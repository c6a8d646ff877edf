// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a file's thread-local variables are in a thread. For this folder only. */
#pragma once

#include "arch/location.h"
#include "binary/binary.h"

/* The address of what is at `offset` in the file's own block, as a value; or a missing piece. */
struct piece tls_own_address(struct binary *binary, uint64_t offset);

/*
 * The same for dynamic symbol `index`, which the loader may bind to another file. False if the file
 * has no GOT entry for it.
 */
bool tls_symbol_address(struct binary *binary, size_t index, struct piece *out);
