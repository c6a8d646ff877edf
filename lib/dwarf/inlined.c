// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/inlined.h"

#include "base/map.h"
#include "base/text.h"
#include "binary/demangle.h"
#include "binary/symbols.h"
#include "dwarf/icf.h"
#include "dwarf/locate.h"
#include "dwarf/units.h"

static void names_free(void *index)
{
	map_free(index);
}

/* As a symbol of the function would be shown. */
static const char *name_of(struct binary *binary, Dwarf_Die *instance)
{
	static const struct index_kind kind = { sizeof(struct map), NULL, names_free };
	struct map *names = binary_index(binary, &kind);
	AUTO(buffer_free) struct buffer text = { 0 };
	const char *raw = die_string(instance, DW_AT_linkage_name);
	char *name = raw ? map_get(names, (uintptr_t)raw) : NULL;

	if (!raw || *raw != '_' || die_language(instance) == LANGUAGE_C)
		return die_name(instance);
	if (!name) {
		demangle(&text, raw, strlen(raw));
		name = arena_copy(&binary->arena, text.bytes, text.length);
		map_put(names, (uintptr_t)raw, name);
	}
	return name;
}

static uint64_t source_position(struct unit *unit, uint64_t vaddr)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->outer, vaddr);
	int line = 0, column = 0;

	dwarf_lineno(row, &line);
	dwarf_linecol(row, &column);
	return line ? (uint64_t)line << 32 | (uint32_t)column : 0;
}

/* LLVM describes all the copies in an unrolled loop as one instance, with a range for each. */
static unsigned count_repeats(struct unit *unit, Dwarf_Die *die, uint64_t vaddr)
{
	uint64_t position = source_position(unit, vaddr);
	Dwarf_Addr base, start, end;
	unsigned repeats = 0;

	if (!position || dwarf_hasattr(die, DW_AT_entry_pc))
		return 0;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		repeats += start != vaddr && source_position(unit, start) == position;
	return repeats;
}

/* gcc splits a function, inlines the rest back in, and says it was called where it is declared. */
static bool is_rejoined(Dwarf_Die *instance)
{
	return die_number(instance, DW_AT_call_line, 0) ==
		       die_number(instance, DW_AT_decl_line, 1) &&
	       die_number(instance, DW_AT_call_column, 0) ==
		       die_number(instance, DW_AT_decl_column, 1);
}

static void add(struct binary *binary, struct unit *unit, Dwarf_Die *die, const char *name,
		inlined_vector *out)
{
	uint64_t vaddr;

	if (!name || !die_entry(die, &vaddr) ||
	    !units_is_linked(binary, (struct range){ vaddr, vaddr + 1 }) || is_rejoined(die) ||
	    die_flag(die, DW_AT_artificial))
		return;

	struct statement point = {
		.vaddr = vaddr,
		.view = die_number(die, DW_AT_GNU_entry_view, LAST_VIEW),
		.instance = die->addr,
		.repeats = count_repeats(unit, die, vaddr),
	};
	struct inlined instance = { .name = name, .point = point };
	enum language language = die_language(die);

	if (language == LANGUAGE_C || language == LANGUAGE_CXX) {
		instance.symbol = die_string(die, DW_AT_linkage_name) ?: name;
		instance.is_external = die_flag(die, DW_AT_external);
	}
	vector_push(out, instance);
}

void inlined_all(struct binary *binary, inlined_vector *out)
{
	struct units units = units_all(binary);

	vector_each(unit, &units) {
		unit_read(binary, unit);
		vector_each(die, &unit->inlined)
			add(binary, unit, die, name_of(binary, die), out);
	}
}

static bool may_be_in_other_units(struct unit *unit, Dwarf_Die *function)
{
	enum language language = die_language(function);

	return language == LANGUAGE_GO || language == LANGUAGE_RUST ||
	       die_origin(function).cu != function->cu ||
	       strstr(die_producer(function), "GIMPLE") ||
	       !text_equal(text_basename(die_file(function)),
			   text_basename(die_name(&unit->die) ?: ""));
}

/* Each unit describes a function of a header anew, so its name and line have to tell. */
static uint64_t identity_of(struct binary *binary, Dwarf_Die *die)
{
	uint64_t hash = die_number(die, DW_AT_decl_line, 0);

	for (const char *name = name_of(binary, die) ?: ""; *name; name++)
		hash = (hash ^ (uint8_t)*name) * 0x100000001b3;
	return hash;
}

void inlined_of(struct binary *binary, struct symbol *const *symbols, size_t count,
		inlined_vector *out)
{
	AUTO(map_free) struct map names = { 0 };
	AUTO(map_free) struct map wanted = { 0 };
	struct units units = units_all(binary);
	bool wants_all = false;

	for (size_t i = 0; i < count; i++) {
		struct unit *unit = units_at(binary, symbols[i]->vaddr);
		Dwarf_Die function;

		if (!icf_by_symbol(binary, symbols[i], &function))
			continue;

		uint64_t identity = identity_of(binary, &function);

		if (!map_get(&names, identity))
			map_put(&names, identity, (void *)symbol_name(binary, symbols[i]));
		map_add(&wanted, (uintptr_t)unit);
		wants_all = wants_all || function.cu != unit->die.cu ||
			    may_be_in_other_units(unit, &function);
	}
	vector_each(unit, &units) {
		if (!wants_all && !map_get(&wanted, (uintptr_t)unit))
			continue;
		unit_read(binary, unit);
		vector_each(die, &unit->inlined)
			add(binary, unit, die, map_get(&names, identity_of(binary, die)), out);
	}
}

void inlined_add_qualified_name(struct buffer *out, struct binary *binary,
				const struct inlined *instance)
{
	AUTO(free) Dwarf_Die *scopes = NULL;
	Dwarf_Die die;
	int count = 0;

	if (units_instance(binary, instance->point.vaddr, instance->point.instance, &die) &&
	    die_language(&die) == LANGUAGE_CXX && !die_string(&die, DW_AT_linkage_name)) {
		Dwarf_Die declaration = die_origin(&die);

		die_follow(&die, DW_AT_specification, &declaration);
		count = dwarf_getscopes_die(&declaration, &scopes);
	}
	/* The first is the function, and the last its unit. */
	for (int i = count - 2; i > 0; i--) {
		if (die_name(&scopes[i]))
			buffer_format(out, "%s::", die_name(&scopes[i]));
	}
	buffer_text(out, instance->name);
}
