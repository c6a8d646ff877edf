// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/symbol_tables.h"

#include "base/map.h"
#include "base/text.h"
#include "binary/demangle.h"
#include "binary/fde.h"
#include "binary/sections.h"

enum {
	VERSION_IS_OLD = 0x8000
};

struct versions {
	Elf_Data *by_symbol;
	struct map names;
};

static void read_versions(Elf *elf, struct versions *versions)
{
	struct section indexes, definitions;
	GElf_Verdef definition;
	GElf_Verdaux name;

	if (!section_find_type(elf, SHT_GNU_versym, &indexes) ||
	    !section_find_type(elf, SHT_GNU_verdef, &definitions))
		return;
	versions->by_symbol = section_data(&indexes);

	Elf_Data *data = section_data(&definitions);

	for (uint64_t at = 0; at < INT32_MAX && gelf_getverdef(data, (int)at, &definition);
	     at += definition.vd_next) {
		if (!(definition.vd_flags & VER_FLG_BASE) && at + definition.vd_aux < INT32_MAX &&
		    gelf_getverdaux(data, (int)(at + definition.vd_aux), &name)) {
			const char *text =
				section_string(elf, definitions.header.sh_link, name.vda_name);

			if (text)
				map_put(&versions->names, definition.vd_ndx, (void *)text);
		}
		if (!definition.vd_next)
			break;
	}
}

/* .dynsym keeps versions in a table beside it; .symtab spells them name@old and name@@new. */
static void set_version(struct binary *binary, struct symbol *symbol,
			const struct versions *versions, int index)
{
	const char *at = strchr(symbol->raw, '@');
	GElf_Versym number;

	if (versions->by_symbol && gelf_getversym(versions->by_symbol, index, &number)) {
		symbol->version = map_get(&versions->names, number & ~VERSION_IS_OLD);
		symbol->is_old_version = number & VERSION_IS_OLD;
	} else if (at && !binary->is_go) {
		symbol->is_old_version = at[1] != '@';
		symbol->version = at + 1 + !symbol->is_old_version;
		symbol->raw = arena_copy(&binary->arena, symbol->raw, at - symbol->raw);
	}
}

static bool is_split_off(const struct binary *binary, const char *name)
{
	const char *dot = name && !binary->is_go && strchr(name, '.')
				  ? name + demangle_stem_length(name)
				  : NULL;

	while (dot && !symbol_suffix_is_cold(dot))
		dot = *dot ? strchr(dot + 1, '.') : NULL;
	return dot;
}

static bool is_function(struct binary *binary, const GElf_Sym *entry, const char *name)
{
	int type = GELF_ST_TYPE(entry->st_info);

	if (entry->st_shndx == SHN_UNDEF || entry->st_shndx == SHN_ABS ||
	    !binary_is_code(binary, entry->st_value))
		return false;
	/*
	 * An assembler label may mark data, so it counts only if unwind information starts there.
	 */
	if (type == STT_NOTYPE &&
	    (GELF_ST_BIND(entry->st_info) != STB_LOCAL || is_split_off(binary, name))) {
		const struct fde_extent *extent = fde_extent(binary, entry->st_value);

		return extent && extent->vaddrs.start == entry->st_value;
	}
	return type == STT_FUNC || type == STT_GNU_IFUNC;
}

/*
 * mold names PLT entries as if they were functions, and GNU ld and lld their detours around errata.
 */
static bool is_linkers_own(const struct symbol *symbol)
{
	return (!symbol->size && strstr(symbol->raw, "$plt")) ||
	       text_starts(symbol->raw, "e843419@") ||
	       text_starts(symbol->raw, "__erratum_835769_") ||
	       text_starts(symbol->raw, "__CortexA53843419_");
}

static void read_table(struct binary *binary, Elf *elf, const struct section *table,
		       symbol_vector *out)
{
	Elf_Data *data = section_data(table);
	struct versions versions = { 0 };
	uint32_t unit = 0;
	GElf_Sym entry;

	if (table->header.sh_type == SHT_DYNSYM)
		read_versions(elf, &versions);
	for (int i = 0; gelf_getsym(data, i, &entry); i++) {
		unit += GELF_ST_TYPE(entry.st_info) == STT_FILE;

		const char *raw = section_string(elf, table->header.sh_link, entry.st_name);

		if (!is_function(binary, &entry, raw))
			continue;

		struct symbol symbol = {
			.raw = raw,
			.vaddr = entry.st_value,
			.size = entry.st_size,
			.unit = unit,
			.is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL,
			.is_weak = GELF_ST_BIND(entry.st_info) == STB_WEAK,
			.is_ifunc = GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC,
		};

		if (!symbol.raw || !*symbol.raw || is_linkers_own(&symbol))
			continue;
		set_version(binary, &symbol, &versions, i);
		if (!binary->is_go && strchr(symbol.raw, '.')) {
			const char *suffix = symbol.raw + demangle_stem_length(symbol.raw);

			symbol.is_cold = is_split_off(binary, raw);
			symbol.is_part = strstr(suffix, ".part");
		}
		vector_push(out, symbol);
	}
	map_free(&versions.names);
}

void symbol_tables_read(struct binary *binary, Elf *elf, symbol_vector *out)
{
	for (struct section section = { 0 }; section_next(elf, &section);) {
		if (section.header.sh_type == SHT_SYMTAB || section.header.sh_type == SHT_DYNSYM)
			read_table(binary, elf, &section, out);
	}
}
