// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions that a file calls through GOT entries, and their PLT entries. */
#pragma once

#include "binary/binary.h"

struct import {
	uint64_t slot_vaddr;	 /* the GOT entry */
	uint64_t stub_vaddr;	 /* the PLT entry that jumps through it, or 0 */
	const char *raw;	 /* the symbol's name, or NULL for an IRELATIVE relocation */
	const char *library;	 /* the soname that its version is needed of, or NULL */
	const char *version;	 /* that version, or NULL */
	uint64_t resolver_vaddr; /* the IFUNC in this file that fills the entry, or 0 */
	bool is_defined_here;
	bool is_lazy; /* a JUMP_SLOT, which only the PLT uses */
};

struct imports {
	const struct import *items;
	size_t count;
};

struct imports imports_all(struct binary *binary);
const struct import *imports_by_slot(struct binary *binary, uint64_t slot_vaddr);

bool imports_is_in_stubs(struct binary *binary, uint64_t vaddr);

/* NULL unless a PLT entry is at this address. */
const struct import *imports_by_stub(struct binary *binary, uint64_t vaddr);
