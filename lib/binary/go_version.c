// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/go_version.h"

#include <sys/param.h>

#include "base/text.h"
#include "binary/pclntab.h"
#include "binary/sections.h"

enum {
	GO_BUILD_ID_NOTE = 4,
	HAS_INLINE_STRINGS = 2,
	MAX_VERSION_LENGTH = 127, /* whose length takes one byte */
};

/* The start of .go.buildinfo. */
struct build_info {
	char magic[14];
	uint8_t pointer_size;
	uint8_t flags;
	uint64_t version_vaddr; /* of a string's pointer and length, before Go 1.18 */
	uint64_t modules_vaddr;
	uint8_t version_length; /* since then */
	char version[MAX_VERSION_LENGTH];
};

static bool has_go_note(const struct section *section)
{
	Elf_Data *data = section->header.sh_type == SHT_NOTE ? section_data(section) : NULL;
	size_t name, description;
	GElf_Nhdr note;

	for (size_t at = 0; data && (at = gelf_getnote(data, at, &note, &name, &description));) {
		if (note.n_type == GO_BUILD_ID_NOTE && note.n_namesz >= sizeof("Go") &&
		    memcmp((const char *)data->d_buf + name, "Go", sizeof("Go")) == 0)
			return true;
	}
	return false;
}

/*
 * No one sign is always there: Go 1.12 and some plugins have no build information, a C linker may
 * merge the table into another section, and -buildid= drops the note. In a debug file the sections
 * have names but no contents.
 */
bool go_version_is_go(Elf *elf)
{
	for (struct section section = { 0 }; section_next(elf, &section);) {
		if (text_equal(section.name, ".go.buildinfo") || pclntab_is_section(section.name) ||
		    has_go_note(&section))
			return true;
	}
	return false;
}

static bool read_build_info(struct binary *binary, struct build_info *out)
{
	struct section section;
	Elf_Data *data;
	struct {
		uint64_t vaddr, length;
	} string;

	if (!section_find(binary->elf, ".go.buildinfo", &section) ||
	    !(data = section_data(&section)))
		return false;
	memcpy(out, data->d_buf, MIN(data->d_size, sizeof(*out)));
	if (out->flags & HAS_INLINE_STRINGS)
		return out->version_length <= MAX_VERSION_LENGTH;
	if (!binary_read(binary, out->version_vaddr, &string, sizeof(string)))
		return false;
	out->version_length = MIN(string.length, MAX_VERSION_LENGTH);
	return binary_read(binary, string.vaddr, out->version, out->version_length);
}

int go_version(struct binary *binary)
{
	struct build_info info = { 0 };

	if (!read_build_info(binary, &info))
		return 0;

	AUTO(free) char *version = string_slice(info.version, info.version_length);
	const char *number = strstr(version, "go1.");
	unsigned long minor = number ? strtoul(number + strlen("go1."), NULL, 10) : 0;

	return minor < 1000 ? (int)minor : 0;
}

void go_version_warn(struct binary *binary, const char *consequence)
{
	int version = go_version(binary);

	if (!binary->reporter)
		return;
	if (version > NEWEST_KNOWN_GO)
		report(binary->reporter, REPORT_WARNING,
		       "%s was built by Go 1.%d, later than the known 1.%d, and no debug information describes its runtime: %s",
		       binary->path, version, NEWEST_KNOWN_GO, consequence);
	else
		report(binary->reporter, REPORT_WARNING,
		       "%s has a Go runtime that is not recognised, and no debug information describes it: %s",
		       binary->path, consequence);
}
