// SPDX-License-Identifier: GPL-2.0-or-later
/* The source file that defines a function. */
#pragma once

#include "binary/binary.h"

struct source_file {
	/* Without . and .., and absolute if the compiler said where it ran; NULL if unknown. */
	const char *path;
	bool is_artificial; /* the compiler made the function */
};

/*
 * Of the function that begins at `vaddr`; `name` is as for scope_of_function(). The path lasts as
 * long as the binary.
 */
struct source_file source_file_of_function(struct binary *binary, uint64_t vaddr, const char *name);

/* Of the function that was inlined at `vaddr`, by the `instance` of its struct statement. */
struct source_file source_file_of_instance(struct binary *binary, uint64_t vaddr,
					   const void *instance);
