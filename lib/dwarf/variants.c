// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/variants.h"

static bool read_tag(struct binary *binary, Dwarf_Die *die, uint64_t whole_size, struct member *out)
{
	*out = (struct member){ .type = die_type(binary, die),
				.offset = die_number(die, DW_AT_data_member_location, UINT64_MAX),
				.is_artificial = true };
	return out->type->kind == TYPE_INTEGER && out->offset < whole_size &&
	       out->type->size <= whole_size - out->offset;
}

/* LLVM takes the shortest form that holds the value, and a block for 128 bits. */
static bool read_tag_value(Dwarf_Attribute *attribute, const struct type *tag,
			   unsigned __int128 *out)
{
	Dwarf_Block block;
	Dwarf_Sword with_sign;
	Dwarf_Word without_sign;

	*out = 0;
	if (dwarf_formblock(attribute, &block) == 0 && block.length == tag->size)
		memcpy(out, block.data, block.length);
	else if (tag->is_signed && dwarf_formsdata(attribute, &with_sign) == 0)
		*out = (__int128)with_sign;
	else if (dwarf_formudata(attribute, &without_sign) == 0)
		*out = without_sign;
	else
		return false;
	*out &= ~(unsigned __int128)0 >> (128 - 8 * tag->size);
	return true;
}

/* Its one member is a struct. That has the variant's name, also where the member has a number. */
static bool read_variant(struct binary *binary, Dwarf_Die *die, const struct type *tag,
			 struct variant *out)
{
	Dwarf_Attribute value;
	Dwarf_Die member, next;

	if (dwarf_hasattr(die, DW_AT_discr_list) || dwarf_child(die, &member) != 0 ||
	    dwarf_siblingof(&member, &next) == 0 ||
	    die_number(&member, DW_AT_data_member_location, 0))
		return false;
	out->type = die_type(binary, &member);
	out->name = out->type->name;
	out->is_default = !tag || !dwarf_attr(die, DW_AT_discr_value, &value);
	return out->name && out->type->kind == TYPE_STRUCT &&
	       (out->is_default || read_tag_value(&value, tag, &out->tag));
}

void variants_read(struct binary *binary, Dwarf_Die *part, struct type *type)
{
	AUTO(vector_free) VECTOR(struct variant) all = { 0 };
	struct member tag = { 0 };
	size_t inhabited = 0, defaults = 0;
	Dwarf_Die tag_die;

	type->kind = TYPE_UNKNOWN;
	if (!type->is_rust || (die_follow(part, DW_AT_discr, &tag_die) &&
			       !read_tag(binary, &tag_die, type->size, &tag)))
		return;
	die_each(child, part)
	{
		struct variant variant = { 0 };

		if (dwarf_tag(&child) != DW_TAG_variant)
			continue;
		if (!read_variant(binary, &child, tag.type, &variant))
			return;
		inhabited += !variant.type->is_uninhabited;
		defaults += !variant.type->is_uninhabited && variant.is_default;
		vector_push(&all, variant);
	}
	if (defaults > 1)
		return;

	size_t size = all.count * sizeof(*all.items);

	type->kind = TYPE_TAGGED_UNION;
	type->is_uninhabited = !inhabited;
	type->variants = (struct variants){ .count = all.count, .tag = tag };
	if (size)
		type->variants.items = memcpy(arena_alloc(&binary->arena, size), all.items, size);
}
