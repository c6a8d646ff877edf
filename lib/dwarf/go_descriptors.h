// SPDX-License-Identifier: GPL-2.0-or-later
/* The type descriptors and tables of text that a Go program has in its file, and never changes. */
#pragma once

#include "dwarf/go_kinds.h"

/* It lasts as long as its binary. */
struct go_descriptor {
	const char *name; /* as %T prints it: "*fs.PathError" */
	const char
		*full_name; /* "*io/fs.PathError", if it is a scalar, string, struct or pointer */
	enum go_kind kind;
};

/* Whether the file says where its descriptors are. */
bool go_descriptors_are_known(struct binary *binary);

/* NULL if there is none at this address: reflect made the type, or it is another module's. */
const struct go_descriptor *go_descriptor_at(struct binary *binary, uint64_t vaddr);

struct go_strings {
	const char **items; /* NULL for one that cannot be read */
	size_t count;
};

/* What a global array of strings is initialised to. It is empty if the linker has dropped it. */
struct go_strings go_strings_read(struct binary *binary, const char *symbol);
