// SPDX-License-Identifier: GPL-2.0-or-later
/* The bounds of functions, by the frame description entries (FDEs) of .eh_frame. */
#pragma once

#include "binary/binary.h"

struct fde_extent {
	struct range vaddrs;
	bool has_handlers;   /* it has an LSDA, so landing pads that nothing jumps to */
	uint64_t lsda_vaddr; /* 0 if it has none after all, or UNKNOWN_LSDA */
};

#define UNKNOWN_LSDA UINT64_MAX

/* In order of address. */
struct fde_extents {
	const struct fde_extent *items;
	size_t count;
};

struct fde_extents fde_all(struct binary *binary);

/* The FDE that covers this address, or NULL. */
const struct fde_extent *fde_extent(struct binary *binary, uint64_t vaddr);
