// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/go_kinds.h"

#include "base/text.h"
#include "dwarf/die.h"

/* These are typedefs of the runtime's own types, or of pointers to them. */
static const struct {
	const char *prefix;
	bool is_pointer;
	enum go_kind kind;
} runtime_types[] = {
	{ "runtime.iface", false, GO_INTERFACE },
	{ "runtime.eface", false, GO_INTERFACE },
	{ "hchan<", true, GO_CHANNEL },
	{ "hash<", true, GO_MAP },
	{ "map<", true, GO_MAP }, /* a Swiss table */
};

enum go_kind go_kind_of(const struct type *type)
{
	bool is_pointer = type->kind == TYPE_POINTER;
	struct binary *binary;
	Dwarf_Die die, object;

	if (!type_die(type, &binary, &die) || !binary->is_go || die_language(&die) != LANGUAGE_GO)
		return NOT_GO;
	if (!is_pointer || !die_follow(&die, DW_AT_type, &object))
		object = die;
	for (size_t i = 0; i < COUNT_OF(runtime_types); i++) {
		if (runtime_types[i].is_pointer == is_pointer &&
		    text_starts(die_name(&object) ?: "", runtime_types[i].prefix))
			return runtime_types[i].kind;
	}

	uint64_t kind = die_number(&die, DW_AT_GO_KIND, NOT_GO);

	return is_pointer ? GO_POINTER : kind < GO_KIND_COUNT ? kind : NOT_GO;
}

struct binary *go_kind_binary(const struct type *type)
{
	struct binary *binary = NULL;
	Dwarf_Die die;

	type_die(type, &binary, &die);
	return binary;
}

/* The linker puts all types in one unit, which spares reading the others. */
const struct type *go_kind_find_type(const struct type *near, const char *name)
{
	static const struct index_kind kind = { sizeof(die_vector), NULL, vector_free };
	struct binary *binary;
	Dwarf_Die die, unit;

	if (!type_die(near, &binary, &die) || !dwarf_diecu(&die, &unit, NULL, NULL))
		return NULL;

	die_vector *typedefs = binary_index(binary, &kind);

	if (!typedefs->count) {
		die_each(child, &unit)
		{
			if (dwarf_tag(&child) == DW_TAG_typedef)
				vector_push(typedefs, child);
		}
	}
	vector_each(declared, typedefs) {
		if (text_equal(dwarf_diename(declared) ?: "", name))
			return die_type(binary, declared);
	}
	return NULL;
}

bool go_kind_has_members(const struct type *type, const char *names)
{
	for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++) {
		const char *name = type->members[i].name ?: "";
		size_t length = strcspn(names, " ");

		if (strlen(name) != length || !text_starts(names, name))
			return false;
		names += length + !!names[length];
	}
	return type->kind == TYPE_STRUCT && !*names;
}
