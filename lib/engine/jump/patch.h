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
