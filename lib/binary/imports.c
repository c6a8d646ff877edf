// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/imports.h"

#include <sys/param.h>

#include "arch/arch.h"
#include "base/map.h"
#include "base/text.h"
#include "binary/sections.h"

enum {
	STUB_ALIGNMENT = 8, /* linkers differ in the size of an entry, and seldom state it */
	USUAL_STUB = 16,
	MAX_STUB_SIZE = 24,
};

struct import_index {
	VECTOR(struct import) by_slot;
	struct map by_stub;
	struct map libraries;	  /* by the index of a version */
	struct map version_names; /* likewise */
	Elf_Data *versions;	  /* that index, for each dynamic symbol */
	VECTOR(struct range) stub_sections;
};

static void read_needed_versions(Elf *elf, struct import_index *index)
{
	struct section versions, needs;
	GElf_Verneed need;
	GElf_Vernaux version;

	if (!section_find_type(elf, SHT_GNU_versym, &versions) ||
	    !section_find_type(elf, SHT_GNU_verneed, &needs))
		return;
	index->versions = section_data(&versions);

	Elf_Data *data = section_data(&needs);
	size_t left = UINT16_MAX; /* in a corrupt file, the lists may overlap */

	for (uint64_t at = 0; at < INT32_MAX && gelf_getverneed(data, (int)at, &need);
	     at += need.vn_next ?: INT32_MAX) {
		const char *file = section_string(elf, needs.header.sh_link, need.vn_file);

		for (uint64_t entry = at + need.vn_aux; file && left && entry < INT32_MAX &&
							gelf_getvernaux(data, (int)entry, &version);
		     entry += version.vna_next ?: INT32_MAX, left--) {
			map_put(&index->libraries, version.vna_other, (void *)file);
			map_put(&index->version_names, version.vna_other,
				(void *)section_string(elf, needs.header.sh_link,
						       version.vna_name));
		}
	}
}

static void read_relocations(struct binary *binary, struct import_index *index,
			     const struct section *section)
{
	struct section table = { .handle = elf_getscn(binary->elf, section->header.sh_link) };
	Elf_Data *data = section_data(section), *symbols = section_data(&table);
	GElf_Rela entry;
	GElf_Sym symbol;
	GElf_Versym version;

	gelf_getshdr(table.handle, &table.header);
	for (int i = 0; gelf_getrela(data, i, &entry); i++) {
		struct import import = { .slot_vaddr = entry.r_offset };
		unsigned type = GELF_R_TYPE(entry.r_info);

		if (type == arch.indirect_relative)
			import.resolver_vaddr = entry.r_addend;
		else if ((type == arch.jump_slot || type == arch.global_data) &&
			 gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol) &&
			 GELF_ST_TYPE(symbol.st_info) != STT_OBJECT)
			import.raw =
				section_string(binary->elf, table.header.sh_link, symbol.st_name);
		if (import.raw &&
		    gelf_getversym(index->versions, (int)GELF_R_SYM(entry.r_info), &version)) {
			import.library = map_get(&index->libraries, version);
			import.version = map_get(&index->version_names, version);
		}
		import.is_lazy = type == arch.jump_slot;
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

/* The import whose slot the code begins by using, unless that has its PLT entry already. */
static struct import *import_of_stub(struct binary *binary, struct import_index *index,
				     const void *code, size_t size, uint64_t vaddr)
{
	struct import *import = find_slot(index, arch_stub_slot(code, size, vaddr));

	return import && !import->stub_vaddr && binary_is_code(binary, vaddr) ? import : NULL;
}

static void add_stub(struct import_index *index, struct import *import, uint64_t vaddr)
{
	import->stub_vaddr = vaddr;
	map_put(&index->by_stub, vaddr, import);
}

static void read_stubs(struct binary *binary, struct import_index *index,
		       const struct section *section)
{
	Elf_Data *data = section_data(section);

	vector_push(&index->stub_sections,
		    { section->header.sh_addr, section->header.sh_addr + section->header.sh_size });
	for (size_t at = 0; data && at < data->d_size; at += STUB_ALIGNMENT) {
		uint64_t vaddr = section->header.sh_addr + at;
		struct import *import = import_of_stub(binary, index, (uint8_t *)data->d_buf + at,
						       data->d_size - at, vaddr);

		if (import)
			add_stub(index, import, vaddr);
	}
}

/*
 * Without section headers: until it is bound, a lazy slot points into the start of the PLT. Its
 * parts lie together, and end at the first gap after the entries of all those slots.
 */
static void find_stubs(struct binary *binary, struct import_index *index)
{
	uint64_t start = UINT64_MAX, unbound;
	size_t missing = 0;

	vector_each(import, &index->by_slot) {
		if (import->is_lazy &&
		    binary_read(binary, import->slot_vaddr, &unbound, sizeof(unbound)) &&
		    binary_is_code(binary, unbound)) {
			start = MIN(start, unbound - unbound % USUAL_STUB);
			missing++;
		}
	}
	if (!binary_is_code(binary, start))
		return;

	uint64_t limit = binary_segment_at(binary, start)->vaddrs.end, last = start;

	for (uint64_t at = start; at < limit && (missing || at <= last + MAX_STUB_SIZE);
	     at += STUB_ALIGNMENT) {
		const char *code = binary->image.bytes + binary_file_offset(binary, at);
		struct import *import = import_of_stub(binary, index, code, limit - at, at);

		if (!import)
			continue;
		add_stub(index, import, at);
		last = at;
		missing -= import->is_lazy && missing;
	}
	vector_push(&index->stub_sections, { start, last + USUAL_STUB });
}

static int compare_slots(const void *left, const void *right)
{
	const struct import *a = left, *b = right;

	return ORDER(a->slot_vaddr, b->slot_vaddr);
}

static void index_build(struct binary *binary, void *memory)
{
	struct import_index *index = memory;

	read_needed_versions(binary->elf, index);
	for (struct section section = { 0 }; section_next(binary->elf, &section);) {
		if (section.header.sh_type == SHT_RELA && (section.header.sh_flags & SHF_ALLOC))
			read_relocations(binary, index, &section);
	}
	vector_sort(&index->by_slot, compare_slots);
	for (struct section section = { 0 }; section_next(binary->elf, &section);) {
		if (text_in_list(section.name, ".plt .plt.sec .plt.got .iplt"))
			read_stubs(binary, index, &section);
	}
	if (binary->image.length)
		find_stubs(binary, index);
}

static void index_free(void *memory)
{
	struct import_index *index = memory;

	vector_free(&index->by_slot);
	map_free(&index->by_stub);
	map_free(&index->libraries);
	map_free(&index->version_names);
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
