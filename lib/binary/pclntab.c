// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/pclntab.h"

#include <sys/param.h>

#include "base/leb128.h"
#include "base/text.h"
#include "binary/go_version.h"
#include "binary/sections.h"

#define GO_1_2_MAGIC 0xfffffffbu
#define GO_1_16_MAGIC 0xfffffffau

/* The words of runtime.moduledata that point to the header, its names, the code and its data. */
enum {
	MODULE_HEADER = 0,
	MODULE_NAMES = 1,
	MODULE_FIRST_PC = 20,
	MODULE_END_PC = 21,
	MODULE_TEXT = 22,
	MODULE_DATA_IN_1_18 = 38,
	MODULE_DATA_IN_1_20 = 40,
	MODULE_DATA_IN_1_27 = 43,
	MODULE_WORDS
};

static bool is_old(const struct go_header *header)
{
	return (header->magic == GO_1_2_MAGIC || header->magic == GO_1_16_MAGIC) &&
	       !header->padding && header->instruction_size && header->pointer_size == 8;
}

static bool is_current(const struct go_header *header)
{
	return header->magic == GO_1_18_MAGIC || header->magic == GO_1_20_MAGIC;
}

static bool is_sound(const struct go_header *header, size_t size)
{
	return !header->padding && header->instruction_size && header->pointer_size == 8 &&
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

static bool search_for_module(struct binary *binary, const GElf_Shdr *section,
			      uint64_t header_vaddr, uint64_t names_vaddr, uint64_t *module)
{
	const struct segment *segment = binary_segment_at(binary, section->sh_addr);
	size_t count = section->sh_size / 8;

	if (!segment || count < MODULE_WORDS || count * 8 > segment->vaddrs.end - section->sh_addr)
		return false;

	AUTO(free) uint64_t *words = memory_zeroed(count * 8);

	if (!binary_read(binary, section->sh_addr, words, count * 8))
		return false;
	relocate(binary, section->sh_addr, words, count);
	for (const uint64_t *at = words; at + MODULE_WORDS <= words + count; at++) {
		if (at[MODULE_HEADER] == header_vaddr && at[MODULE_NAMES] == names_vaddr) {
			memcpy(module, at, MODULE_WORDS * sizeof(*module));
			return true;
		}
	}
	return false;
}

/* Which word of the module is `gofunc`, or 0. It has moved without a change of the magic number. */
static int data_word(struct binary *binary, uint32_t magic)
{
	int version = go_version(binary);

	if (version > NEWEST_KNOWN_GO)
		return 0;
	if (magic == GO_1_18_MAGIC)
		return MODULE_DATA_IN_1_18;
	if (!version)
		return 0;
	return version < 27 ? MODULE_DATA_IN_1_20 : MODULE_DATA_IN_1_27;
}

/* Whether a row of the table begins at this address, as the runtime checks when it starts. */
static bool row_is_at(const struct pclntab *source, uint64_t number, uint64_t vaddr)
{
	uint32_t start;

	return pclntab_read(source, source->header.functions_offset + number * 8, &start,
			    sizeof(start)) &&
	       source->header.text_vaddr + start == vaddr;
}

/* Since Go 1.26 only the module's description says where the code starts. */
static const char *read_module(struct binary *binary, uint64_t header_vaddr, struct pclntab *out)
{
	uint64_t module[MODULE_WORDS];
	int word = data_word(binary, out->header.magic);
	struct section section;

	if ((section_find(binary->elf, ".go.module", &section) ||
	     section_find(binary->elf, ".noptrdata", &section)) &&
	    search_for_module(binary, &section.header, header_vaddr,
			      header_vaddr + out->header.names_offset, module)) {
		out->header.text_vaddr = module[MODULE_TEXT];
		out->data_vaddr = word ? module[word] : 0;

		bool has_start = row_is_at(out, 0, module[MODULE_FIRST_PC]);
		bool has_end = row_is_at(out, out->header.function_count, module[MODULE_END_PC]);

		if (!has_start && !has_end)
			return "its Go runtime's module data has an unknown layout";
		out->is_damaged = !has_start || !has_end;
	}
	if (!binary_is_code(binary, out->header.text_vaddr))
		return "the code that its Go function table describes cannot be located";
	return NULL;
}

static const char *read_header(struct binary *binary, uint64_t vaddr, struct pclntab *out)
{
	if (is_old(&out->header))
		return "it was built by Go 1.17 or earlier, and only 1.18 and later are understood";
	if (!is_current(&out->header))
		return "its Go function table has an unknown format (a newer Go's, or an obfuscator's)";
	return is_sound(&out->header, out->size) ? read_module(binary, vaddr, out)
						 : GO_TABLE_DAMAGED;
}

static bool load_header(const Elf_Data *data, size_t at, struct pclntab *out)
{
	if (!data || at + sizeof(out->header) > data->d_size)
		return false;
	out->bytes = (uint8_t *)data->d_buf + at;
	out->size = data->d_size - at;
	memcpy(&out->header, out->bytes, sizeof(out->header));
	return true;
}

/* In a position-independent program, a C linker merges the table into another section. */
static const char *search_merged(struct binary *binary, struct pclntab *out)
{
	struct section section;
	const Elf_Data *data =
		section_find(binary->elf, ".data.rel.ro", &section) ? section_data(&section) : NULL;

	for (size_t at = 0; load_header(data, at, out); at += 8) {
		if (is_old(&out->header) ||
		    (is_current(&out->header) && is_sound(&out->header, out->size)))
			return read_header(binary, section.header.sh_addr + at, out);
	}
	return "none of its sections holds a Go function table of a known format";
}

bool pclntab_is_section(const char *name)
{
	return text_in_list(name, ".gopclntab .data.rel.ro.gopclntab");
}

const char *pclntab_find(struct binary *binary, struct pclntab *out)
{
	for (struct section section = { 0 }; section_next(binary->elf, &section);) {
		if (!pclntab_is_section(section.name) || section.header.sh_type == SHT_NOBITS)
			continue;
		if (!load_header(section_data(&section), 0, out))
			return GO_TABLE_DAMAGED;
		return read_header(binary, section.header.sh_addr, out);
	}
	return search_merged(binary, out);
}

bool pclntab_read(const struct pclntab *source, uint64_t offset, void *out, size_t size)
{
	if (offset > source->size || size > source->size - offset)
		return false;
	memcpy(out, source->bytes + offset, size);
	return true;
}

const char *pclntab_string(const struct pclntab *source, uint64_t offset)
{
	if (offset >= source->size || !memchr(source->bytes + offset, '\0', source->size - offset))
		return NULL;
	return (const char *)source->bytes + offset;
}

/* Values are pairs of a change, in zigzag form, and the length of code that it holds for. */
static int32_t walk_values(const struct pclntab *source, struct range function, uint32_t values,
			   uint64_t vaddr, uint64_t *end)
{
	const uint8_t *at =
		source->bytes + MIN(source->header.values_offset + values, source->size);
	const uint8_t *limit = source->bytes + source->size;
	uint32_t value = UINT32_MAX, change, length;

	*end = function.start;
	while (values && *end < function.end && leb128_read32(&at, limit, &change) &&
	       (change || *end == function.start) && leb128_read32(&at, limit, &length) && length) {
		value += (change >> 1) ^ -(change & 1);
		*end += (uint64_t)length * source->header.instruction_size;
		if (vaddr < *end)
			return (int32_t)value;
	}
	return -1;
}

int32_t pclntab_value(const struct pclntab *source, struct range function, uint32_t values,
		      uint64_t vaddr)
{
	uint64_t end;

	return walk_values(source, function, values, vaddr, &end);
}

uint64_t pclntab_values_end(const struct pclntab *source, struct range function, uint32_t values)
{
	uint64_t end;

	walk_values(source, function, values, UINT64_MAX, &end);
	return MIN(end, function.end);
}
