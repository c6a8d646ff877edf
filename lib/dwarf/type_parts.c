// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the members and the template arguments of a type that has been read. */
#include "base/text.h"
#include "dwarf/die.h"
#include "dwarf/type.h"

const struct type *type_argument(const struct type *type, size_t index)
{
	struct binary *binary;
	Dwarf_Die die;

	if (!type_die(type, &binary, &die))
		return NULL;
	die_each(child, &die)
	{
		if (dwarf_tag(&child) == DW_TAG_template_type_parameter && !index--)
			return die_type(binary, &child);
		if (dwarf_tag(&child) != DW_TAG_GNU_template_parameter_pack)
			continue;
		die_each(packed, &child)
		{
			if (dwarf_tag(&packed) == DW_TAG_template_type_parameter && !index--)
				return die_type(binary, &packed);
		}
	}
	return NULL;
}

bool type_member(const struct type *type, const char *name, struct member *out)
{
	size_t count = type_has_members(type) ? type->count : 0;

	for (size_t i = 0; i < count; i++) {
		*out = type->members[i];
		if (out->name && text_equal(out->name, name))
			return true;
	}
	for (size_t i = 0; i < count; i++) {
		if (!type->members[i].name && type_member(type->members[i].type, name, out)) {
			out->offset += type->members[i].offset;
			return true;
		}
	}
	return false;
}

bool type_member_at(const struct type *type, const char *path, struct member *out)
{
	for (uint64_t offset = 0;; type = out->type) {
		size_t length = strcspn(path, ".");
		AUTO(free) char *name = string_slice(path, length);

		if (!type_member(type, name, out))
			return false;
		offset = out->offset += offset;
		if (!path[length])
			return true;
		path += length + 1;
	}
}
