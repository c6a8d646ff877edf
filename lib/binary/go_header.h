// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the table that Go's runtime keeps of its functions (pclntab). For this folder only. */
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

struct go_bytes {
	const uint8_t *start;
	size_t size;
};

/* `table` gets the header and all that follows it in its section. */
bool go_header_find(struct binary *binary, struct go_header *header, struct go_bytes *table);
