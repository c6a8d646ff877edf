// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/class_info.h"

#include "base/map.h"
#include "base/text.h"
#include "dwarf/die.h"
#include "dwarf/name_index.h"

const char *class_name(const struct type *type)
{
	struct binary *binary;
	Dwarf_Die die;

	return (type_die(type, &binary, &die) ? die_name(&die) : NULL) ?: "";
}

/* With -gsimple-template-names, all the instances of a template have one name. */
static bool name_lacks_arguments(Dwarf_Die *die)
{
	if (strchr(die_name(die), '<'))
		return false;
	die_each(child, die)
	{
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_template_type_parameter ||
		    tag == DW_TAG_template_value_parameter ||
		    tag == DW_TAG_GNU_template_template_param ||
		    tag == DW_TAG_GNU_template_parameter_pack)
			return true;
	}
	return false;
}

/* gcc may define a class outside its scope, and declare it inside. */
static int find_scopes(Dwarf_Die *die, Dwarf_Die **out)
{
	Dwarf_Die declaration;

	return dwarf_getscopes_die(
		die_follow(die, DW_AT_specification, &declaration) ? &declaration : die, out);
}

/* An anonymous namespace is another in each unit. */
static bool are_one_class(Dwarf_Die *a, Dwarf_Die *b)
{
	AUTO(free) Dwarf_Die *around_a = NULL;
	AUTO(free) Dwarf_Die *around_b = NULL;
	int count = find_scopes(a, &around_a);

	if (count <= 0 || count != find_scopes(b, &around_b))
		return false;
	for (int i = 0; i + 1 < count; i++) {
		const char *name = die_name(&around_a[i]);

		if (!name || strstr(name, "anonymous") ||
		    !text_equal(name, die_name(&around_b[i]) ?: "") ||
		    name_lacks_arguments(&around_b[i]))
			return false;
	}
	return true;
}

static void definitions_free(void *definitions)
{
	map_free(definitions);
}

const struct type *class_definition(const struct type *type)
{
	static const struct index_kind kind = { sizeof(struct map), NULL, definitions_free };
	Dwarf_Die declaration, definition;
	struct binary *binary;

	if (!type->is_incomplete || !type_die(type, &binary, &declaration))
		return type;

	struct map *definitions = binary_index(binary, &kind);
	const struct type *found = map_get(definitions, (uintptr_t)declaration.addr);

	if (!found) {
		const char *name = die_name(&declaration);
		bool is_defined = name && name_index_find_struct(binary, name, &definition) &&
				  are_one_class(&declaration, &definition);

		found = is_defined ? type_of_die(binary, &definition) : type;
		map_put(definitions, (uintptr_t)declaration.addr, (void *)found);
	}
	return found;
}

bool class_value_argument(const struct type *type, size_t index, uint64_t *out)
{
	struct binary *binary;
	Dwarf_Die die;

	if (!type_die(type, &binary, &die))
		return false;
	die_each(child, &die)
	{
		if (dwarf_tag(&child) == DW_TAG_template_value_parameter && !index--) {
			*out = die_number(&child, DW_AT_const_value, 0);
			return *out == die_number(&child, DW_AT_const_value, 1);
		}
	}
	return false;
}

bool class_is_reference(const struct type *type)
{
	struct binary *binary;
	Dwarf_Die die;

	return type->is_reference && type_die(type, &binary, &die) &&
	       dwarf_tag(&die) != DW_TAG_pointer_type && die_language(&die) != LANGUAGE_RUST;
}
