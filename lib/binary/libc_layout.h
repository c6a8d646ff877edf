// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a C library keeps errno and the threads' blocks of variables, as far as its files show. */
#pragma once

#include "arch/thread_pointer.h"
#include "binary/binary.h"

enum libc_kind {
	LIBC_NONE, /* the file is no C library, and has none linked in */
	LIBC_UNKNOWN,
	LIBC_GLIBC,
	LIBC_MUSL,
};

struct libc_layout {
	enum libc_kind kind;
	bool has_errno;
	struct errno_place errno_place;
	/* glibc's list of modules is at this offset, if it is not 0, in the state of its loader. */
	uint32_t modules_offset;
	uint64_t loader_state_vaddr; /* if this file is that loader */
};

/* It lasts as long as the binary. No debug file is looked for. */
const struct libc_layout *libc_layout_of(struct binary *binary);
