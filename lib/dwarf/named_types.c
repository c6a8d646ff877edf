// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/named_types.h"

#include "base/text.h"
#include "dwarf/name_index.h"

static bool is_of_kind(Dwarf_Die *die, enum named_kind kind)
{
	int tag = dwarf_tag(die);

	if (kind == NAMED_STRUCT)
		return tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
	return kind == NAMED_ANY ||
	       tag == (kind == NAMED_UNION ? DW_TAG_union_type : DW_TAG_enumeration_type);
}

/* What follows the last :: outside template arguments. */
static const char *last_component(const char *name)
{
	const char *last = name;
	int depth = 0;

	for (const char *at = name; *at; at++) {
		depth += (*at == '<') - (*at == '>');
		if (!depth && text_starts(at, "::"))
			last = at + strlen("::");
	}
	return last;
}

/* 0 if the entry is not meant; more if the scope is its whole one. */
static int rank_scope(const struct named *named, const char *scope)
{
	size_t length = strlen(named->scope), wanted = strlen(scope);

	if (!text_ends(named->scope, scope))
		return 0;
	return length == wanted ? 2 : !wanted || named->scope[length - wanted - 1] == ':';
}

static bool have_same_layout(const struct type *a, const struct type *b)
{
	if (a->kind != b->kind || a->size != b->size || a->count != b->count)
		return false;
	for (size_t i = 0; type_has_members(a) && i < a->count; i++) {
		if (a->members[i].offset != b->members[i].offset ||
		    !text_equal(a->members[i].name ?: "", b->members[i].name ?: ""))
			return false;
	}
	return true;
}

static const struct type *find_outermost(struct binary *binary, const struct unit *near,
					 enum named_kind kind, const char *name, bool *is_ambiguous)
{
	const char *last = last_component(name);
	AUTO(free) char *scope = string_slice(name, last - name);
	struct namesakes all = name_index_types(binary, last);
	const struct type *found = NULL;
	int best = 0;

	vector_each(named, &all) {
		if (!rank_scope(named, scope) || !is_of_kind(&named->die, kind))
			continue;

		const struct type *type = type_of_die(binary, &named->die);
		int rank = 8 * rank_scope(named, scope) + 4 * !type->is_incomplete +
			   2 * (named->unit == near) + (dwarf_tag(&named->die) == DW_TAG_typedef);

		if (rank > best) {
			best = rank;
			found = type;
			*is_ambiguous = false;
		} else if (found && rank == best) {
			*is_ambiguous |= !have_same_layout(found, type);
		}
	}
	return *is_ambiguous ? NULL : found;
}

static const struct type *find_nested(const struct type *outer, enum named_kind kind,
				      const char *name)
{
	struct binary *binary;
	Dwarf_Die die;

	if (!outer || !type_die(outer, &binary, &die))
		return NULL;
	die_each(child, &die)
	{
		if (name_index_is_type(&child) && is_of_kind(&child, kind) &&
		    text_equal(die_name(&child) ?: "", name))
			return type_of_die(binary, &child);
	}
	return NULL;
}

const struct type *named_types_find(struct binary *binary, uint64_t near_vaddr,
				    enum named_kind kind, const char *name, bool *is_ambiguous)
{
	const char *last = last_component(name);
	bool unused;

	is_ambiguous = is_ambiguous ?: &unused;
	*is_ambiguous = false;

	const struct type *type =
		find_outermost(binary, units_at(binary, near_vaddr), kind, name, is_ambiguous);

	if (type || *is_ambiguous || last == name)
		return type;

	AUTO(free) char *outer = string_slice(name, last - name - strlen("::"));

	return find_nested(named_types_find(binary, near_vaddr, NAMED_ANY, outer, is_ambiguous),
			   kind, last);
}
