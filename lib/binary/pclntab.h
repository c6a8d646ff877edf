// SPDX-License-Identifier: GPL-2.0-or-later
/* Locates Go's pclntab in a file, and decodes its strings and PC-value tables. */
#pragma once

#include "binary/binary.h"

#define GO_1_18_MAGIC 0xfffffff0u
#define GO_1_20_MAGIC 0xfffffff1u

/* runtime.pcHeader. The offsets count from its start. */
struct go_header {
	uint32_t magic;
	uint16_t padding;
	uint8_t instruction_size;
	uint8_t pointer_size;
	uint64_t function_count;
	uint64_t file_count;
	uint64_t text_vaddr; /* what the functions' addresses count from */
	uint64_t names_offset;
	uint64_t units_offset;
	uint64_t files_offset;
	uint64_t values_offset;
	uint64_t functions_offset;
};

struct pclntab {
	struct go_header header;
	const uint8_t *bytes; /* the header, and all that follows it in its section */
	size_t size;
	uint64_t data_vaddr; /* what the offsets of functions' further data count from, or 0 */
	bool is_damaged;     /* its rows do not span the code that the runtime says is Go */
};

#define GO_TABLE_DAMAGED "its Go function table is damaged"

/* Whether a linker gives this name to a section that holds the table alone. */
bool pclntab_is_section(const char *name);

/* Returns why it cannot be used, or NULL. */
const char *pclntab_find(struct binary *binary, struct pclntab *out);

/* These fail at an offset that is out of bounds. */
bool pclntab_read(const struct pclntab *source, uint64_t offset, void *out, size_t size);
const char *pclntab_string(const struct pclntab *source, uint64_t offset);

/* Of the values that one of a function's lists gives its instructions, that at `vaddr`; or -1. */
int32_t pclntab_value(const struct pclntab *source, struct range function, uint32_t values,
		      uint64_t vaddr);

/* The end of the last instruction that has a value. */
uint64_t pclntab_values_end(const struct pclntab *source, struct range function, uint32_t values);
