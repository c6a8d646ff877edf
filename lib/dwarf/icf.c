// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/icf.h"

#include "base/text.h"
#include "binary/demangle.h"
#include "dwarf/scope.h"
#include "dwarf/units.h"

struct candidate {
	const char *key;
	Dwarf_Die die;
};

typedef VECTOR(struct candidate) candidate_vector;

/* What is being looked for, and the best entry so far. */
struct twin_search {
	struct binary *binary;
	const struct symbol *symbol;
	Dwarf_Die *kept; /* the entry that the address leads to */
	Dwarf_Die found;
	bool is_ambiguous;
};

static const char *linkage_name(Dwarf_Die *function)
{
	return die_string(function, DW_AT_linkage_name);
}

/* C has no linkage names, and gcc gives none to the static functions of C++. */
static const char *key_of(Dwarf_Die *function)
{
	return linkage_name(function) ?: die_name(function) ?: "";
}

static int compare_keys(const void *left, const void *right)
{
	return strcmp(((const struct candidate *)left)->key,
		      ((const struct candidate *)right)->key);
}

static void index_build(struct binary *binary, void *index)
{
	struct units units = units_all(binary);
	candidate_vector *all = index;

	vector_each(unit, &units) {
		if (!unit->may_be_folded)
			continue;
		unit_read(binary, unit);
		vector_each(entry, &unit->functions)
			vector_push(all, { key_of(&entry->die), entry->die });
		vector_each(die, &unit->discarded)
			vector_push(all, { key_of(die), *die });
	}
	vector_sort(all, compare_keys);
}

/* A discarded function may also be one that was never used, and only shares the name. */
static bool may_be_twin(const struct twin_search *search, Dwarf_Die *function)
{
	const struct symbol *symbol = search->symbol;
	Dwarf_Addr base, start, end;
	uint64_t entry;

	if (units_entry(search->binary, function, &entry))
		return entry == symbol->vaddr;
	if (!symbol->is_local && !die_flag(function, DW_AT_external))
		return false;
	if (dwarf_hasattr(function, DW_AT_high_pc))
		return dwarf_ranges(function, 0, &base, &start, &end) > 0 &&
		       end - start == symbol->size;
	/* gcc folds within a unit, and leaves the entry no code at all. */
	return dwarf_hasattr(function, DW_AT_ranges) ||
	       (function->cu == search->kept->cu &&
		!(dwarf_hasattr(function, DW_AT_inline) && die_flag(function, DW_AT_external)));
}

static bool is_declared_alike(Dwarf_Die *a, Dwarf_Die *b)
{
	return die_number(a, DW_AT_decl_line, 0) == die_number(b, DW_AT_decl_line, 0) &&
	       text_equal(text_basename(die_file(a)), text_basename(die_file(b)));
}

static void consider(struct twin_search *search, Dwarf_Die *function)
{
	if (!may_be_twin(search, function))
		return;
	search->is_ambiguous |= search->found.addr && !is_declared_alike(&search->found, function);
	if (!search->found.addr || dwarf_haspc(function, search->symbol->vaddr) == 1)
		search->found = *function;
}

static void search_key(struct twin_search *search, const char *key)
{
	static const struct index_kind kind = { sizeof(candidate_vector), index_build,
						vector_free };
	const candidate_vector *all = binary_index(search->binary, &kind);
	struct unit *unit = units_at(search->binary, search->symbol->vaddr);

	for (size_t i = vector_bisect(all, strcmp(it->key, key) < 0);
	     i < all->count && text_equal(all->items[i].key, key); i++)
		consider(search, &all->items[i].die);
	vector_each(die, &unit->discarded) {
		if (!unit->may_be_folded && text_equal(key_of(die), key))
			consider(search, die);
	}
}

/* What follows the next :: in a name, or NULL. */
static const char *less_qualified(const char *name)
{
	const char *separator = strstr(name, "::");

	return separator ? separator + 2 : NULL;
}

static bool has_name(Dwarf_Die *function, const char *stem, const char *name)
{
	AUTO(buffer_free) struct buffer demangled = { 0 };
	const char *key = key_of(function);

	if (text_equal(key, stem))
		return true;
	/* The variants of a constructor have symbols of their own, and share an entry. */
	if (linkage_name(function)) {
		demangle(&demangled, key, strlen(key));
		return text_equal(buffer_string(&demangled), name);
	}
	for (; name; name = less_qualified(name)) {
		if (text_equal(key, name))
			return true;
	}
	return false;
}

bool icf_by_symbol(struct binary *binary, struct symbol *symbol, Dwarf_Die *out)
{
	struct twin_search search = { binary, symbol, .kept = out };

	if (!units_function(binary, symbol->vaddr, out))
		return false;
	/* gold drops the symbols of the static functions that it folds. */
	if (symbols_at(binary, symbol->vaddr).count == 1 &&
	    !units_overlap_at(binary, symbol->vaddr))
		return true;

	AUTO(free) char *stem = string_slice(symbol->raw, demangle_stem_length(symbol->raw));
	const char *name = symbol_name(binary, symbol);

	if (has_name(out, stem, name))
		return true;
	search_key(&search, stem);
	for (; name && !search.found.addr && die_language(out) == LANGUAGE_CXX;
	     name = less_qualified(name))
		search_key(&search, name);
	if (search.found.addr) {
		*out = search.found;
		return !search.is_ambiguous;
	}
	/* Rust has no aliases. rustc folds functions itself, and describes just one of them. */
	return die_language(out) != LANGUAGE_RUST || !demangle_is_mangled(symbol->raw);
}

static struct symbol *find_symbol(struct binary *binary, uint64_t vaddr, const char *name)
{
	struct symbols aliases = symbols_at(binary, vaddr);

	vector_each(alias, &aliases) {
		if (name && text_equal(symbol_name(binary, alias), name))
			return alias;
	}
	return NULL;
}

bool icf_by_name(struct binary *binary, uint64_t vaddr, const char *name, Dwarf_Die *out)
{
	struct symbol *symbol = find_symbol(binary, vaddr, name);

	return symbol ? icf_by_symbol(binary, symbol, out) : units_function(binary, vaddr, out);
}

bool scope_are_twins(struct binary *binary, struct symbol *one, struct symbol *other)
{
	Dwarf_Die a, b;
	bool has_a = icf_by_symbol(binary, one, &a), has_b = icf_by_symbol(binary, other, &b);

	return has_a != has_b || (has_a && a.addr != b.addr);
}
