// SPDX-License-Identifier: GPL-2.0-or-later
/* New bytes for a file's code. */
#pragma once

#include <stdint.h>

#include "base/vector.h"

enum {
	MAX_PATCH_SIZE = 55
};

struct patch {
	uint64_t vaddr;
	uint8_t size;
	uint8_t bytes[MAX_PATCH_SIZE];
};

/* In order of address. No two overlap. */
typedef VECTOR(struct patch) patch_vector;

/* An instruction that a patch overwrites, other than the first, and its copy in the stubs. */
struct displaced {
	uint64_t address;
	uint64_t stub_address;
	bool is_after_call; /* the stub counts on the patch's call, which a shadow stack would lack
			     */
};

/* In order of address. */
typedef VECTOR(struct displaced) displaced_vector;
