// SPDX-License-Identifier: GPL-2.0-or-later
/* The ways into a stretch of code that decoding it does not show. It takes a scan of the file. */
#pragma once

#include "code/code_image.h"

struct side_entry {
	uint64_t from; /* a call or a long branch, which may be the stretch's own; or 0 */
	uint64_t to;
};

typedef VECTOR(struct side_entry) side_entry_vector;

/* Short branches are not among them. False if part of the file cannot be read. */
bool side_entries_find(const struct code_image *image, struct range vaddrs, side_entry_vector *out);
