// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/sections.h"

#include <errno.h>

#include "base/memory.h"
#include "base/text.h"

bool section_next(Elf *elf, struct section *section)
{
	size_t names;

	do
		section->handle = elf_nextscn(elf, section->handle);
	while (section->handle && !gelf_getshdr(section->handle, &section->header));
	if (!section->handle || elf_getshdrstrndx(elf, &names) != 0)
		return false;
	section->name = elf_strptr(elf, names, section->header.sh_name) ?: "";
	return true;
}

bool section_find(Elf *elf, const char *name, struct section *out)
{
	for (*out = (struct section){ 0 }; section_next(elf, out);) {
		if (out->header.sh_type != SHT_NOBITS && text_equal(out->name, name))
			return true;
	}
	return false;
}

bool section_find_type(Elf *elf, unsigned type, struct section *out)
{
	for (*out = (struct section){ 0 }; section_next(elf, out);) {
		if (out->header.sh_type == type)
			return true;
	}
	return false;
}

bool sections_fit(Elf *elf, uint64_t file_size)
{
	uint64_t total = 0;

	/* One that is larger than the file is never read. */
	for (struct section section = { 0 }; section_next(elf, &section);) {
		if (section.header.sh_type != SHT_NOBITS && section.header.sh_size <= file_size)
			total += section.header.sh_size;
	}
	return total / 2 <= file_size;
}

Elf_Data *section_data(const struct section *section)
{
	errno = 0;

	Elf_Data *data = elf_getdata(section->handle, NULL);

	/* libelf holds the size against the file's first, so this is no sign of damage. */
	if (!data && errno == ENOMEM)
		memory_exhausted();
	return data && data->d_buf ? data : NULL;
}

const char *section_string(Elf *elf, size_t table, size_t offset)
{
	errno = 0;

	const char *text = elf_strptr(elf, table, offset);

	if (!text && errno == ENOMEM)
		memory_exhausted();
	return text;
}
