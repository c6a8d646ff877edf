// SPDX-License-Identifier: GPL-2.0-or-later
/* Call frame information (CFI): .eh_frame and .debug_frame, as libdw reads them. */
#pragma once

#include <elfutils/libdw.h>

#include "binary/binary.h"

/* Of .eh_frame and of .debug_frame. NULL if the table is missing or, with a warning, damaged. */
Dwarf_CFI *cfi_loaded(struct binary *binary);
Dwarf_CFI *cfi_debug(struct binary *binary);

/* What a common information entry (CIE) says of its FDEs. */
struct cfi_common {
	uint8_t encoding; /* of their addresses */
	bool has_handlers;
	uint8_t lsda_encoding;
};

struct cfi_common cfi_read_common(const Dwarf_CIE *cie);

/* Compilers write addresses in four or eight bytes; 0 stands for any other form. */
size_t cfi_encoded_size(uint8_t encoding);

/* The start of .eh_frame_hdr, in the one form that linkers write. */
struct cfi_index_header {
	uint8_t form[4];
	int32_t to_table;
	uint32_t count;
};

bool cfi_index_is_usual(const struct cfi_index_header *header);
