// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/name_index.h"

#include "base/text.h"
#include "binary/demangle.h"

typedef VECTOR(struct named) named_vector;

typedef bool die_test(Dwarf_Die *die);

static bool is_struct_definition(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return (tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
		tag == DW_TAG_union_type) &&
	       !dwarf_hasattr(die, DW_AT_declaration);
}

static bool is_variable_or_struct(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_variable || is_struct_definition(die);
}

/* Go and Rust name their pointer types. */
bool name_index_is_type(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return tag == DW_TAG_typedef || tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type ||
	       tag == DW_TAG_pointer_type || is_struct_definition(die);
}

static void walk(struct binary *binary, const struct unit *unit, Dwarf_Die *parent,
		 const char *scope, int depth, die_test *is_wanted, named_vector *out)
{
	die_each(child, parent)
	{
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_namespace && depth < MAX_DIE_DEPTH) {
			AUTO(free)
			char *inner = die_name(&child)
					      ? string_format("%s%s::", scope, die_name(&child))
					      : string_copy(scope);

			walk(binary, unit, &child, arena_copy(&binary->arena, inner, strlen(inner)),
			     depth + 1, is_wanted, out);
		}
		if (is_wanted(&child) && die_name(&child))
			vector_push(out,
				    { die_name(&child), scope, unit, child, tag == DW_TAG_variable,
				      dwarf_hasattr(&child, DW_AT_location) });
	}
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(((const struct named *)left)->name, ((const struct named *)right)->name);
}

static void collect(struct binary *binary, die_test *is_wanted, named_vector *all)
{
	struct units units = units_all(binary);

	vector_each(unit, &units) {
		unit_read(binary, unit);
		walk(binary, unit, &unit->die, "", 0, is_wanted, all);
	}
	vector_sort(all, compare_names);
}

static void index_build(struct binary *binary, void *index)
{
	collect(binary, is_variable_or_struct, index);
}

/* Typedefs are many, and only a cast needs them. */
static void type_index_build(struct binary *binary, void *index)
{
	collect(binary, name_index_is_type, index);
}

static struct namesakes namesakes_in(const named_vector *all, const char *name)
{
	size_t first = vector_bisect(all, strcmp(it->name, name) < 0);
	size_t end = vector_bisect(all, strcmp(it->name, name) <= 0);

	return (struct namesakes){ end > first ? all->items + first : NULL, end - first };
}

static struct namesakes namesakes_of(struct binary *binary, const char *name)
{
	static const struct index_kind kind = { sizeof(named_vector), index_build, vector_free };

	return namesakes_in(binary_index(binary, &kind), name);
}

struct namesakes name_index_types(struct binary *binary, const char *name)
{
	static const struct index_kind kind = { sizeof(named_vector), type_index_build,
						vector_free };

	return namesakes_in(binary_index(binary, &kind), name);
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
