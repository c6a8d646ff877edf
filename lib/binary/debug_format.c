// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/debug_format.h"

#include "base/text.h"
#include "binary/sections.h"

enum {
	COMPRESSED_BY_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
	SUPPLEMENT_FLAG_AT = 2, /* after the version; then come a file name and a checksum */
};

/* libelf may be built without zstd, so its version does not tell. */
const char *debug_format_compression_obstacle(Elf *elf)
{
	GElf_Chdr header;

	for (struct section section = { 0 }; section_next(elf, &section);) {
		if (!(section.header.sh_flags & SHF_COMPRESSED) ||
		    !gelf_getchdr(section.handle, &header) || header.ch_type == ELFCOMPRESS_ZLIB)
			continue;
		if (elf_compress(section.handle, 0, 0) >= 0)
			return NULL;
		return header.ch_type == COMPRESSED_BY_ZSTD
			       ? "it is compressed with zstd, which this libelf cannot inflate "
				 "(use elfutils 0.189 or later, or objcopy --decompress-debug-sections)"
			       : "it is compressed in an unknown way";
	}
	return NULL;
}

/* Its address is NULL in a libdw that cannot follow .debug_sup. It is not called. */
static void libdw_debug_sup(void) __attribute__((weakref("dwelf_dwarf_debug_sup")));

struct supplement_link {
	bool is_supplement;
	const char *checksum;
	size_t checksum_size;
};

static bool read_link(Dwarf *dwarf, struct supplement_link *out)
{
	struct section section;

	*out = (struct supplement_link){ .checksum = "" };
	if (!section_find(dwarf_getelf(dwarf), ".debug_sup", &section) &&
	    !section_find(dwarf_getelf(dwarf), ".zdebug_sup", &section))
		return false;

	const Elf_Data *data = section_data(&section);

	if (!data || data->d_size <= SUPPLEMENT_FLAG_AT)
		return true;

	const char *flag = (const char *)data->d_buf + SUPPLEMENT_FLAG_AT;
	const char *end = (const char *)data->d_buf + data->d_size;
	const char *name_end = memchr(flag + 1, '\0', end - (flag + 1));

	if (name_end)
		*out = (struct supplement_link){ *flag, name_end, end - name_end };
	return true;
}

const char *debug_format_supplement_obstacle(Dwarf *dwarf)
{
	struct supplement_link wanted, found;

	if (!read_link(dwarf, &wanted) || wanted.is_supplement)
		return NULL;
	if (!libdw_debug_sup)
		return "part of it is in a supplementary file (.debug_sup), which this libdw cannot follow "
		       "(use a later elfutils, or dwz without --dwarf-5)";

	Dwarf *supplement = dwarf_getalt(dwarf);

	if (!supplement)
		return "the supplementary file that its .debug_sup names is missing";
	if (!read_link(supplement, &found) || found.checksum_size != wanted.checksum_size ||
	    memcmp(found.checksum, wanted.checksum, wanted.checksum_size) != 0)
		return "the supplementary file that its .debug_sup names is of another build";
	return NULL;
}
