// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/separate.h"

static void dwarf_build(struct binary *binary, void *index)
{
	*(Dwarf **)index = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
}

static void dwarf_free(void *index)
{
	dwarf_end(*(Dwarf **)index);
}

Dwarf *separate_dwarf(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(Dwarf *), dwarf_build, dwarf_free };

	return *(Dwarf **)binary_index(binary, &kind);
}
