// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/declarations.h"

#include "base/text.h"
#include "dwarf/units.h"

struct declaration {
	const char *raw;
	Dwarf_Die die;
};

typedef VECTOR(struct declaration) declaration_vector;

static const char *symbol_of(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(function, DW_AT_linkage_name, &attribute))
		       ?: die_name(function);
}

static void collect(Dwarf_Die *parent, int depth, declaration_vector *out)
{
	die_each(child, parent)
	{
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_subprogram && dwarf_hasattr(&child, DW_AT_declaration) &&
		    dwarf_hasattr(&child, DW_AT_type) && symbol_of(&child))
			vector_push(out, { symbol_of(&child), child });
		else if ((tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
			  tag == DW_TAG_structure_type) &&
			 depth < MAX_DIE_DEPTH)
			collect(&child, depth + 1, out);
	}
}

static int compare_declarations(const void *left, const void *right)
{
	return strcmp(((const struct declaration *)left)->raw,
		      ((const struct declaration *)right)->raw);
}

static void index_build(struct binary *binary, void *index)
{
	struct units units = units_all(binary);
	declaration_vector *all = index;

	vector_each(unit, &units) {
		unit_read(binary, unit);
		collect(&unit->die, 0, all);
	}
	vector_sort(all, compare_declarations);
}

const struct type *declarations_result(struct binary *binary, const char *raw)
{
	static const struct index_kind kind = { sizeof(declaration_vector), index_build,
						vector_free };
	const declaration_vector *all = binary_index(binary, &kind);
	size_t at = vector_bisect(all, strcmp(it->raw, raw) < 0);

	if (at == all->count || !text_equal(all->items[at].raw, raw))
		return NULL;
	return die_type(binary, &all->items[at].die);
}
