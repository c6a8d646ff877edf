// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/rust_vtables.h"

#include "base/map.h"
#include "base/text.h"
#include "dwarf/name_index.h"
#include "dwarf/units.h"

struct rust_vtables {
	struct map names; /* by vaddr; empty for a vtable that is shared */
};

static bool read_vaddr(Dwarf_Die *variable, Dwarf_Addr *out)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Op *ops;
	size_t count;

	if (!die_location(variable, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &ops, &count) != 0 || count != 1)
		return false;
	*out = ops->number;
	return ops->atom == DW_OP_addr ||
	       ((ops->atom == DW_OP_addrx || ops->atom == DW_OP_GNU_addr_index) &&
		dwarf_getlocation_attr(&location, ops, &indexed) == 0 &&
		dwarf_formaddr(&indexed, out) == 0);
}

/* Without methods, types of one size share a vtable, and rustc 1.95 places only the last of them.
 */
static bool has_methods(Dwarf_Die *variable)
{
	Dwarf_Die vtable;

	if (!die_follow(variable, DW_AT_type, &vtable))
		return false;
	die_each(slot, &vtable)
	{
		if (text_starts(die_name(&slot) ?: "", "__method"))
			return true;
	}
	return false;
}

static void add_vtable(struct binary *binary, Dwarf_Die *variable, struct rust_vtables *out)
{
	const char *whole = die_name(variable) ?: "", *end = strstr(whole, " as ");
	Dwarf_Addr vaddr;

	/* The linker leaves 0 for the address of one that it has discarded. */
	if (*whole != '<' || !end || !text_ends(whole, ">::{vtable}") ||
	    !read_vaddr(variable, &vaddr) || !vaddr || !has_methods(variable))
		return;

	char *name = arena_copy(&binary->arena, whole + 1, end - whole - 1);
	const char *known = map_get(&out->names, vaddr);

	if (known && !text_equal(known, name))
		*name = '\0';
	map_put(&out->names, vaddr, name);
}

static void index_build(struct binary *binary, void *index)
{
	struct units units = units_all(binary);

	vector_each(unit, &units) {
		unit_read(binary, unit);
		die_each(child, &unit->die)
		{
			if (dwarf_tag(&child) == DW_TAG_variable)
				add_vtable(binary, &child, index);
		}
	}
}

static void index_free(void *index)
{
	map_free(&((struct rust_vtables *)index)->names);
}

const struct rust_vtables *rust_vtables_of(const struct type *type)
{
	static const struct index_kind kind = { sizeof(struct rust_vtables), index_build,
						index_free };
	struct binary *binary;
	Dwarf_Die die;

	return type_die(type, &binary, &die) ? binary_index(binary, &kind) : NULL;
}

const char *rust_vtables_type_name(const struct rust_vtables *vtables, uint64_t vaddr)
{
	const char *name = map_get(&vtables->names, vaddr);

	return name && *name ? name : NULL;
}

const struct type *rust_vtables_string(const struct type *type)
{
	struct binary *binary;
	Dwarf_Die die;

	if (!type_die(type, &binary, &die) || !name_index_find_struct(binary, "String", &die))
		return NULL;

	const struct type *string = type_of_die(binary, &die);

	return string->is_rust && string->sequence.is_text ? string : NULL;
}
