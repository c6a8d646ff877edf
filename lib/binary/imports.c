// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/imports.h"

#include "arch/arch.h"
#include "base/map.h"
#include "base/text.h"
#include "binary/sections.h"

struct import_index {
	VECTOR(struct import) by_slot;
	struct map by_stub;
	VECTOR(struct range) stub_sections;
};

static void read_relocations(struct binary *binary, struct import_index *index,
			     const struct section *section)
{
	struct section table = { .handle = elf_getscn(binary->elf, section->header.sh_link) };
	Elf_Data *data = section_data(section), *symbols = section_data(&table);
	GElf_Rela entry;
	GElf_Sym symbol;

	gelf_getshdr(table.handle, &table.header);
	for (int i = 0; gelf_getrela(data, i, &entry); i++) {
		struct import import = { .slot_vaddr = entry.r_offset };
		unsigned type = GELF_R_TYPE(entry.r_info);

		if (type == arch.indirect_relative)
			import.resolver_vaddr = entry.r_addend;
		else if ((type == arch.jump_slot || type == arch.global_data) &&
			 gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol) &&
			 GELF_ST_TYPE(symbol.st_info) != STT_OBJECT)
			import.raw = elf_strptr(binary->elf, table.header.sh_link, symbol.st_name);
		import.is_defined_here = !import.raw || symbol.st_shndx != SHN_UNDEF;
		if (import.raw || import.resolver_vaddr)
			vector_push(&index->by_slot, import);
	}
}

static struct import *find_slot(struct import_index *index, uint64_t slot_vaddr)
{
	size_t at = vector_bisect(&index->by_slot, it->slot_vaddr < slot_vaddr);

	if (at == index->by_slot.count || index->by_slot.items[at].slot_vaddr != slot_vaddr)
		return NULL;
	return &index->by_slot.items[at];
}

/* Linkers differ in the size of an entry, and seldom state it, but all are multiples of eight. */
static void read_stubs(struct binary *binary, struct import_index *index,
		       const struct section *section)
{
	Elf_Data *data = section_data(section);

	vector_push(&index->stub_sections,
		    { section->header.sh_addr, section->header.sh_addr + section->header.sh_size });
	for (size_t at = 0; data && at < data->d_size; at += 8) {
		const uint8_t *code = (uint8_t *)data->d_buf + at;
		uint64_t vaddr = section->header.sh_addr + at;
		struct import *import =
			find_slot(index, arch_stub_slot(code, data->d_size - at, vaddr));

		if (!import || import->stub_vaddr || !binary_is_code(binary, vaddr))
			continue;
		import->stub_vaddr = vaddr;
		map_put(&index->by_stub, vaddr, import);
	}
}

static int compare_slots(const void *left, const void *right)
{
	const struct import *a = left, *b = right;

	return ORDER(a->slot_vaddr, b->slot_vaddr);
}

static void index_build(struct binary *binary, void *memory)
{
	struct import_index *index = memory;

	for (struct section section = { 0 }; section_next(binary->elf, &section);) {
		if (section.header.sh_type == SHT_RELA && (section.header.sh_flags & SHF_ALLOC))
			read_relocations(binary, index, &section);
	}
	vector_sort(&index->by_slot, compare_slots);
	for (struct section section = { 0 }; section_next(binary->elf, &section);) {
		if (text_in_list(section.name, ".plt .plt.sec .plt.got .iplt"))
			read_stubs(binary, index, &section);
	}
}

static void index_free(void *memory)
{
	struct import_index *index = memory;

	vector_free(&index->by_slot);
	map_free(&index->by_stub);
	vector_free(&index->stub_sections);
}

static struct import_index *index_of(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(struct import_index), index_build,
						index_free };

	return binary_index(binary, &kind);
}

struct imports imports_all(struct binary *binary)
{
	struct import_index *index = index_of(binary);

	return (struct imports){ index->by_slot.items, index->by_slot.count };
}

const struct import *imports_by_slot(struct binary *binary, uint64_t slot_vaddr)
{
	return find_slot(index_of(binary), slot_vaddr);
}

bool imports_is_in_stubs(struct binary *binary, uint64_t vaddr)
{
	vector_each(section, &index_of(binary)->stub_sections) {
		if (range_has(*section, vaddr))
			return true;
	}
	return false;
}

const struct import *imports_by_stub(struct binary *binary, uint64_t vaddr)
{
	return map_get(&index_of(binary)->by_stub, vaddr);
}
