// SPDX-License-Identifier: GPL-2.0-or-later
/* All of a file's code, in memory. */
#pragma once

#include "binary/binary.h"

struct code_image {
	struct binary *binary;
	struct range vaddrs;   /* from the first section of code to the last */
	range_vector sections; /* in order */
	uint8_t *bytes;	       /* SCAN_SLACK more can be read */
};

/* False if it has none, or that cannot be read. Free it either way. */
bool code_image_read(struct binary *binary, struct code_image *out);
void code_image_free(struct code_image *image);

static inline const uint8_t *code_image_at(const struct code_image *image, uint64_t vaddr)
{
	return image->bytes + (vaddr - image->vaddrs.start);
}
