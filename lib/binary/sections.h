// SPDX-License-Identifier: GPL-2.0-or-later
/* Sections through libelf. */
#pragma once

#include <gelf.h>
#include <stdbool.h>

struct section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name;
};

/* Steps a zeroed `section` through the file; false after the last. */
bool section_next(Elf *elf, struct section *section);

/* Skips a section that has no contents in this file. */
bool section_find(Elf *elf, const char *name, struct section *out);
bool section_find_type(Elf *elf, unsigned type, struct section *out);

/* libelf reads each section on its own, so a small file whose sections overlap can fill memory. */
bool sections_fit(Elf *elf, uint64_t file_size);

/* NULL if it cannot be read. */
Elf_Data *section_data(const struct section *section);

/* From the string table with this index; NULL if there is no such string. */
const char *section_string(Elf *elf, size_t table, size_t offset);
