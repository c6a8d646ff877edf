// SPDX-License-Identifier: GPL-2.0-or-later
/* Variables in the symbol tables, for this folder only. */
#pragma once

#include "arch/location.h"
#include "binary/binary.h"

struct global {
	struct piece piece;
	uint64_t vaddr; /* of the file's own copy, or 0 */
	uint64_t size;
	bool is_thread_local;
};

/*
 * A program may hold the live copy of a library's variable. So where the file has a GOT entry for
 * its address, the piece goes through that.
 */
bool globals_find(struct binary *binary, const char *raw, struct global *out);
