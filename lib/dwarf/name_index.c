// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/name_index.h"

#include "base/text.h"
#include "binary/demangle.h"

struct named {
	const char *name; /* without its namespaces */
	const char *scope;
	const struct unit *unit;
	Dwarf_Die die;
	bool is_variable;
	bool has_location;
};

typedef VECTOR(struct named) named_vector;

static void walk(struct binary *binary, const struct unit *unit, Dwarf_Die *parent,
		 const char *scope, int depth, named_vector *out)
{
	die_each(child, parent)
	{
		int tag = dwarf_tag(&child);
		bool is_struct = tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
				 tag == DW_TAG_union_type;
		bool is_variable = tag == DW_TAG_variable;

		if (tag == DW_TAG_namespace && depth < MAX_DIE_DEPTH) {
			AUTO(free)
			char *inner = die_name(&child)
					      ? string_format("%s%s::", scope, die_name(&child))
					      : string_copy(scope);

			walk(binary, unit, &child, arena_copy(&binary->arena, inner, strlen(inner)),
			     depth + 1, out);
		}
		if ((is_variable || (is_struct && !dwarf_hasattr(&child, DW_AT_declaration))) &&
		    die_name(&child))
			vector_push(out, { die_name(&child), scope, unit, child, is_variable,
					   dwarf_hasattr(&child, DW_AT_location) });
	}
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(((const struct named *)left)->name, ((const struct named *)right)->name);
}

static void index_build(struct binary *binary, void *index)
{
	struct units units = units_all(binary);
	named_vector *all = index;

	vector_each(unit, &units) {
		unit_read(binary, unit);
		walk(binary, unit, &unit->die, "", 0, all);
	}
	vector_sort(all, compare_names);
}

struct namesakes {
	struct named *items;
	size_t count;
};

static struct namesakes namesakes_of(struct binary *binary, const char *name)
{
	static const struct index_kind kind = { sizeof(named_vector), index_build, vector_free };
	const named_vector *all = binary_index(binary, &kind);
	size_t first = vector_bisect(all, strcmp(it->name, name) < 0);
	size_t end = vector_bisect(all, strcmp(it->name, name) <= 0);

	return (struct namesakes){ end > first ? all->items + first : NULL, end - first };
}

/* gcc defines a variable outside its namespace, so there the mangled name has to tell. */
static bool is_in_scope(struct named *named, const char *name, size_t scope_length)
{
	Dwarf_Attribute attribute;
	const char *raw =
		dwarf_formstring(dwarf_attr_integrate(&named->die, DW_AT_linkage_name, &attribute));
	AUTO(buffer_free) struct buffer full = { 0 };

	if (!scope_length)
		return true;
	if (!raw)
		return strlen(named->scope) == scope_length && text_starts(name, named->scope);
	demangle(&full, raw, strlen(raw));
	return text_equal(buffer_string(&full), name);
}

/* Returns how many are as good as the best. */
static int find_variables(struct binary *binary, const char *name, const struct unit *near,
			  bool has_location, Dwarf_Die *out)
{
	const char *last = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
	struct namesakes all = namesakes_of(binary, last);
	int best = 0, equals = 0;

	vector_each(named, &all) {
		int rank = named->unit == near ? 3 : die_flag(&named->die, DW_AT_external) ? 2 : 1;

		if (!named->is_variable || named->has_location != has_location || rank < best ||
		    !is_in_scope(named, name, last - name))
			continue;
		equals = rank == best ? equals + 1 : 1;
		best = rank;
		*out = named->die;
	}
	return equals;
}

bool name_index_find_variable(struct binary *binary, const char *name, const struct unit *near,
			      Dwarf_Die *out)
{
	return find_variables(binary, name, near, true, out) == 1;
}

bool name_index_find_unplaced(struct binary *binary, const char *name, const struct unit *near,
			      Dwarf_Die *out)
{
	int count = find_variables(binary, name, near, false, out);

	return count == 1 || (count && die_flag(out, DW_AT_external));
}

bool name_index_find_struct(struct binary *binary, const char *name, Dwarf_Die *out)
{
	struct namesakes all = namesakes_of(binary, name);
	struct named *found = NULL;

	vector_each(named, &all) {
		if (named->is_variable)
			continue;
		if (found && (dwarf_bytesize(&found->die) != dwarf_bytesize(&named->die) ||
			      !text_equal(found->scope, named->scope)))
			return false;
		found = named;
		*out = named->die;
	}
	return found;
}
