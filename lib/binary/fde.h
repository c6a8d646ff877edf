// SPDX-License-Identifier: GPL-2.0-or-later
/* What .eh_frame tells about code: where functions are, and whether one has a frame built. */
#pragma once

#include "binary/binary.h"

struct fde_extent {
	struct range vaddrs;
	bool has_handlers; /* the unwinder may enter it at code that nothing jumps to */
};

/* The entry that covers this address, or NULL. */
const struct fde_extent *fde_extent(struct binary *binary, uint64_t vaddr);

enum frame_height {
	HEIGHT_UNKNOWN,
	HEIGHT_OF_ENTRY, /* the stack is as a call leaves it */
	HEIGHT_OTHER,
};

enum frame_height frame_height_at(struct binary *binary, uint64_t vaddr);
