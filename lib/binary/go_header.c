// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/go_header.h"

#include "binary/sections.h"

/* The words of runtime.moduledata that point to the header, its names and the code. */
enum {
	MODULE_HEADER = 0,
	MODULE_NAMES = 1,
	MODULE_TEXT = 22,
	MODULE_WORDS
};

static bool is_header(const struct go_header *header, size_t size)
{
	return (header->magic == GO_1_18_MAGIC || header->magic == GO_1_20_MAGIC) &&
	       !header->padding && header->instruction_size && header->pointer_size == 8 &&
	       header->names_offset >= sizeof(*header) && header->names_offset < size &&
	       header->units_offset < size && header->files_offset < size &&
	       header->values_offset < size && header->functions_offset < size &&
	       header->function_count < (size - header->functions_offset) / 8;
}

/* lld leaves a pointer zero in the file, and has its value only in the relocation. */
static void relocate(struct binary *binary, uint64_t vaddr, uint64_t *words, size_t count)
{
	struct section section;
	GElf_Rela entry;

	if (!section_find(binary->elf, ".rela.dyn", &section))
		return;

	Elf_Data *data = section_data(&section);

	for (int i = 0; gelf_getrela(data, i, &entry); i++) {
		if (!GELF_R_SYM(entry.r_info) && (entry.r_offset - vaddr) / 8 < count)
			words[(entry.r_offset - vaddr) / 8] = entry.r_addend;
	}
}

static uint64_t text_in_section(struct binary *binary, const GElf_Shdr *section,
				uint64_t header_vaddr, uint64_t names_vaddr)
{
	const struct segment *segment = binary_segment_at(binary, section->sh_addr);
	size_t count = section->sh_size / 8;

	if (!segment || count < MODULE_WORDS || count * 8 > segment->vaddrs.end - section->sh_addr)
		return 0;

	AUTO(free) uint64_t *words = memory_zeroed(count * 8);

	if (!binary_read(binary, section->sh_addr, words, count * 8))
		return 0;
	relocate(binary, section->sh_addr, words, count);
	for (const uint64_t *module = words; module + MODULE_WORDS <= words + count; module++) {
		if (module[MODULE_HEADER] == header_vaddr && module[MODULE_NAMES] == names_vaddr)
			return module[MODULE_TEXT];
	}
	return 0;
}

/* Since Go 1.26 only the module's description says where the code starts. */
static uint64_t text_of_module(struct binary *binary, uint64_t header_vaddr, uint64_t names_vaddr)
{
	struct section section;

	if (!section_find(binary->elf, ".go.module", &section) &&
	    !section_find(binary->elf, ".noptrdata", &section))
		return 0;
	return text_in_section(binary, &section.header, header_vaddr, names_vaddr);
}

static bool search_section(struct binary *binary, const struct section *section,
			   struct go_header *header, struct go_bytes *table)
{
	Elf_Data *data = section_data(section);

	for (size_t at = 0; data && at + sizeof(*header) <= data->d_size; at += 8) {
		uint64_t vaddr = section->header.sh_addr + at;

		*table = (struct go_bytes){ (uint8_t *)data->d_buf + at, data->d_size - at };
		memcpy(header, table->start, sizeof(*header));
		if (!is_header(header, table->size))
			continue;
		if (!header->text_vaddr)
			header->text_vaddr =
				text_of_module(binary, vaddr, vaddr + header->names_offset);
		return binary_is_code(binary, header->text_vaddr);
	}
	return false;
}

bool go_header_find(struct binary *binary, struct go_header *header, struct go_bytes *table)
{
	/* In a position-independent program, a C linker merges the table into the last of these. */
	static const char *const names[] = { ".gopclntab", ".data.rel.ro.gopclntab",
					     ".data.rel.ro" };
	struct section section;

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (section_find(binary->elf, names[i], &section))
			return search_section(binary, &section, header, table);
	}
	return false;
}
