// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/libc_layout.h"

#include <sys/param.h>

#include "base/text.h"
#include "binary/sections.h"

enum {
	ERRNO_LOCATION_SIZE = 40 /* more than any needs */
};

/* 0 unless the table defines it. */
static uint64_t find_symbol(struct binary *binary, unsigned table_type, const char *name)
{
	struct section table;
	GElf_Sym symbol;

	if (!section_find_type(binary->elf, table_type, &table))
		return 0;

	Elf_Data *data = section_data(&table);

	for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
		const char *raw = section_string(binary->elf, table.header.sh_link, symbol.st_name);

		if (symbol.st_shndx != SHN_UNDEF && raw && text_equal(raw, name))
			return symbol.st_value;
	}
	return 0;
}

static bool read_errno_location(struct binary *binary, unsigned table_type, struct errno_place *out)
{
	uint64_t vaddr = find_symbol(binary, table_type, "__errno_location");
	uint8_t code[ERRNO_LOCATION_SIZE];

	if (!vaddr || !binary_is_code(binary, vaddr))
		return false;

	size_t size = MIN(sizeof(code), binary_segment_at(binary, vaddr)->vaddrs.end - vaddr);

	return binary_read(binary, vaddr, code, size) &&
	       thread_pointer_read_errno_location(code, size, vaddr, out);
}

static bool search_errno(struct binary *binary, struct errno_place *out)
{
	const struct segment *segment = binary_segment_at(binary, binary->entry_vaddr);
	struct section tag;

	if (!segment)
		return false;

	size_t size = MIN(segment->vaddrs.end - segment->vaddrs.start, (uint64_t)binary->size);
	AUTO(free) uint8_t *code = memory_resize(NULL, size, 1);

	return binary_read(binary, segment->vaddrs.start, code, size) &&
	       thread_pointer_search_errno(code, size, segment->vaddrs.start,
					   section_find(binary->elf, ".note.ABI-tag", &tag), out);
}

/* From version 2.34 on, glibc describes it for debuggers: its bits, its count and its offset. */
static uint32_t modules_offset_of(struct binary *binary)
{
	uint64_t vaddr =
		find_symbol(binary, SHT_DYNSYM, "_thread_db_rtld_global__dl_tls_dtv_slotinfo_list");
	uint32_t field[3];

	return vaddr && binary_read(binary, vaddr, field, sizeof(field)) ? field[2] : 0;
}

static void index_build(struct binary *binary, void *index)
{
	struct libc_layout *layout = index;

	if (binary->is_program && !binary->has_interpreter && !binary->needed.count) {
		layout->kind = LIBC_UNKNOWN;
		layout->has_errno = read_errno_location(binary, SHT_SYMTAB, &layout->errno_place) ||
				    search_errno(binary, &layout->errno_place);
		return;
	}
	layout->loader_state_vaddr = find_symbol(binary, SHT_DYNSYM, "_rtld_global");
	if (!find_symbol(binary, SHT_DYNSYM, "__libc_start_main") ||
	    !find_symbol(binary, SHT_DYNSYM, "__errno_location"))
		return;
	layout->has_errno = read_errno_location(binary, SHT_DYNSYM, &layout->errno_place);
	layout->modules_offset = modules_offset_of(binary);
	if (layout->modules_offset)
		layout->kind = LIBC_GLIBC;
	else
		layout->kind = find_symbol(binary, SHT_DYNSYM, "__dls3") ? LIBC_MUSL : LIBC_UNKNOWN;
}

const struct libc_layout *libc_layout_of(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(struct libc_layout), index_build, NULL };

	return binary_index(binary, &kind);
}
