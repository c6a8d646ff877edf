// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/data_symbols.h"

#include "base/text.h"
#include "binary/debug_file.h"
#include "binary/demangle.h"
#include "binary/sections.h"

static void add_table(Elf *elf, unsigned type, data_symbol_vector *out)
{
	struct section table;
	GElf_Sym symbol;

	if (!elf || !section_find_type(elf, type, &table))
		return;

	Elf_Data *data = section_data(&table);

	for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
		const char *raw = section_string(elf, table.header.sh_link, symbol.st_name);

		if (raw && *raw && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size &&
		    symbol.st_value && symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS)
			vector_push(out, { { symbol.st_value, symbol.st_value + symbol.st_size },
					   raw,
					   .is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL });
	}
}

/* Of aliases, the first is the most public. */
static int compare_symbols(const void *left, const void *right)
{
	const struct data_symbol *a = left, *b = right;
	int order = ORDER(a->vaddrs.start, b->vaddrs.start) ?: ORDER(a->is_local, b->is_local);

	return order ?: ORDER(strspn(a->raw, "_"), strspn(b->raw, "_")) ?: strcmp(a->raw, b->raw);
}

static void index_build(struct binary *binary, void *index)
{
	data_symbol_vector *all = index;

	add_table(binary->is_stripped ? debug_file_symbols(binary) : binary->elf, SHT_SYMTAB, all);
	if (!all->count)
		add_table(binary->elf, SHT_DYNSYM, all);
	vector_sort(all, compare_symbols);
}

const data_symbol_vector *data_symbols_all(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(data_symbol_vector), index_build,
						vector_free };

	return binary_index(binary, &kind);
}

/* Vtables and guards; literals and tables; Go's descriptors, and its address for all of size 0. */
static bool is_compilers_own(const char *raw)
{
	static const char *const prefixes[] = { "_ZT",	    "_ZG",     ".",
						"__const.", "anon.",   "vtable.",
						"str.",	    "CSWTCH.", "__compound_literal",
						"type.",    "type:",   "go.",
						"go:",	    "$",       "runtime.zero" };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		if (text_starts(raw, prefixes[i]))
			return true;
	}
	return strstr(raw, "..stmp_") || strstr(raw, "..dict.");
}

/* Compilers add a number to a function's static, and linkers a version to a library's variable. */
static size_t stem_length(const char *raw)
{
	const char *dot = strrchr(raw, '.');

	return dot && text_is_decimal(dot + 1) ? (size_t)(dot - raw) : strcspn(raw, "@");
}

const char *data_symbols_pointer_name(struct binary *binary, uint64_t vaddr)
{
	const data_symbol_vector *all = data_symbols_all(binary);
	size_t at = vector_bisect(all, it->vaddrs.start < vaddr);

	if (at == all->count || all->items[at].vaddrs.start != vaddr)
		return NULL;

	struct data_symbol *symbol = &all->items[at];

	if (!symbol->pointer_name && !is_compilers_own(symbol->raw)) {
		AUTO(buffer_free) struct buffer name = { 0 };

		buffer_char(&name, '&');
		demangle(&name, symbol->raw, stem_length(symbol->raw));
		symbol->pointer_name = arena_copy(&binary->arena, name.bytes, name.length);
	}
	return symbol->pointer_name;
}
