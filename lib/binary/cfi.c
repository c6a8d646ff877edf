// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * libdw makes room for every register up to the highest that a rule names, so five bytes of a file
 * can cost gigabytes. Each FDE that it could reach is validated before it gets the table.
 */
#include "binary/cfi.h"

#include <dwarf.h>

#include "base/leb128.h"
#include "base/text.h"
#include "binary/debug_file.h"
#include "binary/sections.h"

enum {
	MAX_REGISTERS = 256,
	MAX_PASSES = 16, /* over a table whose entries share their bytes */
	PRIMARY_OPCODE = 0xc0,
};

struct cfi_table {
	Elf *elf;
	Elf_Data *data;
	uint64_t vaddr;
	bool is_loaded;
	uint64_t bytes_read;
	uint8_t *checked; /* a bit for each offset at which an entry was checked; may be NULL */
};

size_t cfi_encoded_size(uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_udata4:
	case DW_EH_PE_sdata4:
		return 4;
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return 8;
	default:
		return 0;
	}
}

struct cfi_common cfi_read_common(const Dwarf_CIE *cie)
{
	struct cfi_common common = { DW_EH_PE_absptr, strchr(cie->augmentation, 'L'),
				     DW_EH_PE_omit };
	size_t at = 0;

	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (!cie->augmentation_data || at >= cie->augmentation_data_size)
			break;
		if (*letter == 'R')
			common.encoding = cie->augmentation_data[at];
		if (*letter == 'L')
			common.lsda_encoding = cie->augmentation_data[at];
		if (*letter == 'P')
			at += cfi_encoded_size(cie->augmentation_data[at]);
		at += strchr("RPL", *letter) != NULL;
	}
	return common;
}

static uint64_t take_number(const uint8_t **at, const uint8_t *end)
{
	uint64_t number;

	leb128_read(at, end, &number);
	return number;
}

static void skip(const uint8_t **at, const uint8_t *end, uint64_t size)
{
	*at = size < (uint64_t)(end - *at) ? *at + size : end;
}

/* A register, another number, a block, an address, or a count of bytes. */
static const char *operands_of(uint8_t opcode)
{
	static const char *const forms[DW_CFA_advance_loc] = {
		[DW_CFA_set_loc] = "a",
		[DW_CFA_advance_loc1] = "1",
		[DW_CFA_advance_loc2] = "2",
		[DW_CFA_advance_loc4] = "4",
		[DW_CFA_offset_extended] = "rn",
		[DW_CFA_restore_extended] = "r",
		[DW_CFA_undefined] = "r",
		[DW_CFA_same_value] = "r",
		[DW_CFA_register] = "rn",
		[DW_CFA_def_cfa] = "nn",
		[DW_CFA_def_cfa_register] = "n",
		[DW_CFA_def_cfa_offset] = "n",
		[DW_CFA_def_cfa_expression] = "b",
		[DW_CFA_expression] = "rb",
		[DW_CFA_offset_extended_sf] = "rn",
		[DW_CFA_def_cfa_sf] = "nn",
		[DW_CFA_def_cfa_offset_sf] = "n",
		[DW_CFA_val_offset] = "rn",
		[DW_CFA_val_offset_sf] = "rn",
		[DW_CFA_val_expression] = "rb",
		[DW_CFA_MIPS_advance_loc8] = "8",
		[DW_CFA_GNU_args_size] = "n",
		[DW_CFA_GNU_negative_offset_extended] = "rn",
	};

	if (opcode & PRIMARY_OPCODE)
		return (opcode & PRIMARY_OPCODE) == DW_CFA_offset ? "n" : "";
	return forms[opcode] ?: "";
}

static bool program_is_sound(const uint8_t *at, const uint8_t *end, size_t address_size)
{
	while (at < end) {
		for (const char *form = operands_of(*at++); *form; form++) {
			if (*form == 'n')
				take_number(&at, end);
			else if (*form == 'b')
				skip(&at, end, take_number(&at, end));
			else if (*form != 'r')
				skip(&at, end, *form == 'a' ? address_size : (size_t)(*form - '0'));
			else if (take_number(&at, end) >= MAX_REGISTERS)
				return false;
		}
	}
	return true;
}

static int read_entry(struct cfi_table *table, Dwarf_Off at, Dwarf_Off *next, Dwarf_CFI_Entry *out)
{
	return dwarf_next_cfi((unsigned char *)elf_getident(table->elf, NULL), table->data,
			      table->is_loaded, at, next, out);
}

/* What cannot be read here, libdw cannot read either. Sets `next` to -1 after the last entry. */
static bool entry_is_sound(struct cfi_table *table, Dwarf_Off at, Dwarf_Off *next)
{
	Dwarf_CFI_Entry entry, shared;
	Dwarf_Off unused;

	*next = (Dwarf_Off)-1;
	if (table->checked && at < table->data->d_size)
		table->checked[at / 8] |= 1 << at % 8;
	if (read_entry(table, at, next, &entry) != 0 || dwarf_cfi_cie_p(&entry) ||
	    read_entry(table, entry.fde.CIE_pointer, &unused, &shared) != 0 ||
	    !dwarf_cfi_cie_p(&shared))
		return true;

	const Dwarf_CIE *cie = &shared.cie;
	size_t size = cfi_encoded_size(cfi_read_common(cie).encoding);
	const uint8_t *program = entry.fde.start, *end = entry.fde.end;

	skip(&program, end, 2 * size);

	uint64_t extra = *cie->augmentation == 'z' ? take_number(&program, end)
						   : cie->fde_augmentation_data_size;

	skip(&program, end, extra);
	table->bytes_read +=
		end - program + (cie->initial_instructions_end - cie->initial_instructions);
	return size && table->bytes_read <= MAX_PASSES * table->data->d_size &&
	       program_is_sound(program, end, size) &&
	       program_is_sound(cie->initial_instructions, cie->initial_instructions_end, size);
}

static bool is_checked(const struct cfi_table *table, Dwarf_Off at)
{
	return table->checked && at < table->data->d_size && (table->checked[at / 8] >> at % 8 & 1);
}

static bool entries_are_sound(struct cfi_table *table)
{
	for (Dwarf_Off at = 0, next; table->data && at != (Dwarf_Off)-1; at = next) {
		if (!entry_is_sound(table, at, &next))
			return false;
	}
	return true;
}

bool cfi_index_is_usual(const struct cfi_index_header *header)
{
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };

	return memcmp(header->form, usual, sizeof(usual)) == 0;
}

static bool read_index_header(const Elf_Data *index, struct cfi_index_header *out)
{
	if (!index || index->d_size < sizeof(*out))
		return false;
	memcpy(out, index->d_buf, sizeof(*out));
	return cfi_index_is_usual(out);
}

/* An index may point anywhere in the table, not only to where an entry begins. */
static bool index_is_sound(struct cfi_table *table, const Elf_Data *index, uint64_t vaddr)
{
	struct cfi_index_header header;
	int32_t row[2];
	Dwarf_Off next;

	if (!read_index_header(index, &header))
		return !index || index->d_size <= sizeof(header);
	for (size_t at = sizeof(header); at + sizeof(row) <= index->d_size && header.count--;
	     at += sizeof(row)) {
		memcpy(row, (const uint8_t *)index->d_buf + at, sizeof(row));

		Dwarf_Off entry = vaddr + row[1] - table->vaddr;

		if (!is_checked(table, entry) && !entry_is_sound(table, entry, &next))
			return false;
	}
	return true;
}

/* Without section headers, only the index tells where the table is, and nothing where it ends. */
static bool segments_are_sound(struct binary *binary)
{
	struct cfi_index_header header;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++) {
		if (segment.p_type != PT_GNU_EH_FRAME)
			continue;

		Elf_Data *index = elf_getdata_rawchunk(binary->elf, (int64_t)segment.p_offset,
						       segment.p_filesz, ELF_T_BYTE);

		if (!read_index_header(index, &header))
			return !index;

		uint64_t distance = sizeof(header.form) + header.to_table;
		uint64_t start = segment.p_offset + distance;
		struct cfi_table table = { binary->elf,
					   elf_getdata_rawchunk(binary->elf, (int64_t)start,
								binary->size - start, ELF_T_BYTE),
					   segment.p_vaddr + distance,
					   true,
					   0,
					   NULL };

		return !table.data || (header.count ? index_is_sound(&table, index, segment.p_vaddr)
						    : entries_are_sound(&table));
	}
	return true;
}

static bool loaded_is_sound(struct binary *binary)
{
	struct section section;

	if (!section_find(binary->elf, ".eh_frame", &section))
		return segments_are_sound(binary);

	Elf_Data *data = section_data(&section);
	AUTO(free) uint8_t *checked = data ? memory_zeroed(data->d_size / 8 + 1) : NULL;
	struct cfi_table table = { binary->elf, data, section.header.sh_addr, true, 0, checked };

	if (!entries_are_sound(&table))
		return false;
	for (struct section index = { 0 }; table.data && section_next(binary->elf, &index);) {
		if (text_equal(index.name, ".eh_frame_hdr") &&
		    !index_is_sound(&table, section_data(&index), index.header.sh_addr))
			return false;
	}
	return true;
}

static bool passes(const struct binary *binary, bool is_sound, const char *name)
{
	if (!is_sound && binary->reporter)
		report(binary->reporter, REPORT_WARNING, "not using the %s of %s: it is damaged",
		       name, binary->path);
	return is_sound;
}

static void loaded_build(struct binary *binary, void *index)
{
	if (!binary->is_debug_only && passes(binary, loaded_is_sound(binary), ".eh_frame"))
		*(Dwarf_CFI **)index = dwarf_getcfi_elf(binary->elf);
}

static void loaded_free(void *index)
{
	dwarf_cfi_end(*(Dwarf_CFI **)index);
}

Dwarf_CFI *cfi_loaded(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(Dwarf_CFI *), loaded_build, loaded_free };

	return *(Dwarf_CFI **)binary_index(binary, &kind);
}

/* libdw has uncompressed the section by now. */
static void debug_build(struct binary *binary, void *index)
{
	Dwarf *dwarf = debug_file_dwarf(binary);
	struct cfi_table table = { .elf = dwarf_getelf(dwarf) };
	bool is_sound = true;

	for (struct section section = { 0 }; dwarf && section_next(table.elf, &section);) {
		table.data = strstr(section.name, "debug_frame") ? section_data(&section) : NULL;
		is_sound &= entries_are_sound(&table);
	}
	if (passes(binary, is_sound, ".debug_frame"))
		*(Dwarf_CFI **)index = dwarf_getcfi(dwarf);
}

Dwarf_CFI *cfi_debug(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(Dwarf_CFI *), debug_build, NULL };

	return *(Dwarf_CFI **)binary_index(binary, &kind);
}
