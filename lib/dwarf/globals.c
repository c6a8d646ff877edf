// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/globals.h"

#include "base/text.h"
#include "binary/debug_file.h"
#include "binary/sections.h"
#include "dwarf/tls.h"

static bool is_named(Elf *elf, const struct section *table, const GElf_Sym *symbol, const char *raw)
{
	const char *name = elf_strptr(elf, table->header.sh_link, symbol->st_name);
	size_t length = strlen(raw);

	return name && strncmp(name, raw, length) == 0 && (!name[length] || name[length] == '@');
}

static bool is_thread_local(const GElf_Sym *symbol)
{
	return GELF_ST_TYPE(symbol->st_info) == STT_TLS;
}

/* Returns the symbol's index, or 0. Statics of one name cannot be told apart, and do not count. */
static size_t find_in_table(Elf *elf, unsigned type, const char *raw, GElf_Sym *out)
{
	struct section table;
	GElf_Sym symbol;
	size_t found = 0, count = 0;

	if (!section_find_type(elf, type, &table))
		return 0;

	Elf_Data *data = section_data(&table);

	for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
		if ((GELF_ST_TYPE(symbol.st_info) != STT_OBJECT && !is_thread_local(&symbol)) ||
		    !is_named(elf, &table, &symbol, raw))
			continue;
		*out = symbol;
		found = i;
		count++;
		if (GELF_ST_BIND(symbol.st_info) != STB_LOCAL)
			return found;
	}
	return count == 1 ? found : 0;
}

static bool find_in_symbol_table(struct binary *binary, const char *raw, GElf_Sym *out)
{
	Elf *elf = binary->is_stripped ? debug_file_symbols(binary) : binary->elf;

	return elf && find_in_table(elf, SHT_SYMTAB, raw, out);
}

static uint64_t find_slot(Elf *elf, size_t symbol_index)
{
	struct section section = { 0 };
	GElf_Rela entry;

	while (section_next(elf, &section)) {
		Elf_Data *data = section.header.sh_type == SHT_RELA ? section_data(&section) : NULL;

		for (int i = 0; data && gelf_getrela(data, i, &entry); i++) {
			if (GELF_R_TYPE(entry.r_info) == arch.global_data &&
			    GELF_R_SYM(entry.r_info) == symbol_index)
				return entry.r_offset;
		}
	}
	return 0;
}

/* `index` is that of a dynamic symbol, or 0. */
static bool find_thread_local(struct binary *binary, const GElf_Sym *symbol, size_t index,
			      struct global *out)
{
	*out = (struct global){ .size = symbol->st_size, .is_thread_local = true };
	if (!index || !tls_symbol_address(binary, index, &out->piece)) {
		if (symbol->st_shndx == SHN_UNDEF)
			return false;
		out->piece = tls_own_address(binary, symbol->st_value);
	}
	if (out->piece.kind == PIECE_VALUE)
		out->piece.kind = PIECE_MEMORY;
	return true;
}

bool globals_find(struct binary *binary, const char *raw, struct global *out)
{
	GElf_Sym symbol;
	size_t index = find_in_table(binary->elf, SHT_DYNSYM, raw, &symbol);
	uint64_t slot = index ? find_slot(binary->elf, index) : 0;

	if (!index && !find_in_symbol_table(binary, raw, &symbol))
		return false;
	if (is_thread_local(&symbol))
		return find_thread_local(binary, &symbol, index, out);
	*out = (struct global){
		.piece = piece_of(PIECE_MEMORY, NO_REGISTER, (int64_t)(slot ?: symbol.st_value)),
		.vaddr = symbol.st_shndx == SHN_UNDEF ? 0 : symbol.st_value,
		.size = symbol.st_size,
	};
	if (slot)
		path_load(&out->piece.path);
	return slot || out->vaddr;
}
