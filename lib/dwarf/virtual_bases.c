// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * DWARF says which slot of the vtable has a virtual base's offset, but not what the offset is: that
 * depends on the class of the whole object. In a vtable (Itanium C++ ABI) such slots come before
 * the offset to the top of the object and the address of its type_info, after which objects point.
 */
#include "dwarf/virtual_bases.h"

#include <sys/param.h>

#include "arch/location.h"
#include "base/text.h"
#include "binary/data_symbols.h"
#include "binary/demangle.h"
#include "dwarf/class_info.h"
#include "dwarf/die.h"
#include "dwarf/named_types.h"

enum {
	MAX_CLASSES_VISITED = 256,
	MAX_VTABLE_WORDS = 512,
	HEAD_WORDS_OF_VTABLE = 2,
	LOWEST_ADDRESS = 1024, /* in a file, after its headers */
	LIKELY_OBJECT_SIZE = 1024,
};

/* gcc and clang both write: dup, deref, a constant, minus, deref, plus. */
static bool read_slot(Dwarf_Die *inheritance, int64_t *out)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(inheritance, DW_AT_data_member_location, &attribute) ||
	    dwarf_getlocation(&attribute, &ops, &count) != 0 || count != 6 ||
	    ops[0].atom != DW_OP_dup || ops[1].atom != DW_OP_deref || ops[3].atom != DW_OP_minus ||
	    ops[4].atom != DW_OP_deref || ops[5].atom != DW_OP_plus)
		return false;

	bool is_literal = ops[2].atom >= DW_OP_lit0 && ops[2].atom <= DW_OP_lit31;
	uint64_t distance = is_literal ? (uint64_t)ops[2].atom - DW_OP_lit0 : ops[2].number;

	if (distance % WORD || distance / WORD <= HEAD_WORDS_OF_VTABLE ||
	    distance / WORD > MAX_VTABLE_WORDS)
		return false;
	*out = -(int64_t)distance;
	return true;
}

bool virtual_bases_get(const struct type *type, size_t index, struct virtual_base *out)
{
	struct binary *binary;
	Dwarf_Die die;

	if (!type_die(type, &binary, &die))
		return false;
	die_each(child, &die)
	{
		if (dwarf_tag(&child) == DW_TAG_inheritance && read_slot(&child, &out->slot) &&
		    !index--) {
			out->type = die_type(binary, &child);
			return true;
		}
	}
	return false;
}

/* Each unit describes a class anew. */
static bool is_same_class(const struct type *a, const struct type *b)
{
	return type_has_members(a) && type_has_members(b) && *class_name(a) &&
	       text_equal(class_name(a), class_name(b)) &&
	       class_definition(a)->size == class_definition(b)->size;
}

enum descent {
	DESCENT_NONE,
	DESCENT_FIXED,
	DESCENT_VIRTUAL,
};

static enum descent find_base(const struct type *type, const struct type *wanted, int *visits_left,
			      int64_t *offset)
{
	enum descent descent = DESCENT_NONE;
	struct virtual_base base;

	type = class_definition(type);
	if (!type_has_members(type) || (*visits_left)-- <= 0)
		return DESCENT_NONE;
	for (size_t i = 0; i < type->count && !descent; i++) {
		const struct member *member = &type->members[i];

		if (member->name)
			continue;
		descent = is_same_class(member->type, wanted)
				  ? DESCENT_FIXED
				  : find_base(member->type, wanted, visits_left, offset);
		*offset += descent ? (int64_t)member->offset : 0;
	}
	for (size_t i = 0; !descent && virtual_bases_get(type, i, &base); i++) {
		if (is_same_class(base.type, wanted) ||
		    find_base(base.type, wanted, visits_left, offset))
			descent = DESCENT_VIRTUAL;
	}
	return descent;
}

bool virtual_bases_derives(const struct type *type, const struct type *base)
{
	return find_base(type, base, &(int){ MAX_CLASSES_VISITED }, &(int64_t){ 0 });
}

bool virtual_bases_distance(const struct type *from, const struct type *to, int64_t *out)
{
	int64_t up = 0, down = 0;
	enum descent descent = find_base(from, to, &(int){ MAX_CLASSES_VISITED }, &up)
				       ?: find_base(to, from, &(int){ MAX_CLASSES_VISITED }, &down);

	*out = up - down;
	return descent != DESCENT_VIRTUAL;
}

struct vtable {
	struct range vaddrs;
	const struct type *owner; /* the class of the whole object; NULL if it was not found */
};

typedef VECTOR(struct vtable) vtable_vector;

static const struct type *owner_of(struct binary *binary, const char *raw)
{
	AUTO(buffer_free) struct buffer name = { 0 };

	demangle(&name, raw, strcspn(raw, "@"));

	const char *in = strstr(buffer_string(&name), "-in-"),
		   *of = strstr(buffer_string(&name), " for ");

	return of ? named_types_find(binary, 0, NAMED_STRUCT,
				     in ? in + strlen("-in-") : of + strlen(" for "), NULL)
		  : NULL;
}

/* One that begins with 0 and an address is of a class without virtual bases. */
static void index_build(struct binary *binary, void *index)
{
	vector_each(symbol, data_symbols_all(binary)) {
		uint64_t head[HEAD_WORDS_OF_VTABLE];

		if ((text_starts(symbol->raw, "_ZTV") || text_starts(symbol->raw, "_ZTC")) &&
		    binary_read(binary, symbol->vaddrs.start, head, sizeof(head)) &&
		    (head[0] || head[1] < LOWEST_ADDRESS))
			vector_push((vtable_vector *)index,
				    { symbol->vaddrs, owner_of(binary, symbol->raw) });
	}
}

static void add_offset(struct base_offsets *offsets, int64_t offset)
{
	for (size_t i = 0; i < offsets->count; i++) {
		if (offsets->items[i] == offset)
			return;
	}
	if (offsets->count < MAX_BASE_OFFSETS)
		offsets->items[offsets->count++] = offset;
}

/* A false offset costs only a fetch. An address that awaits relocation may be 0 in the file. */
static void add_vtable(struct binary *binary, const struct vtable *vtable, int64_t slot,
		       struct base_offsets *out)
{
	int64_t words[MAX_VTABLE_WORDS],
		size = vtable->owner ? (int64_t)vtable->owner->size : LIKELY_OBJECT_SIZE;
	size_t count = MIN((vtable->vaddrs.end - vtable->vaddrs.start) / WORD, MAX_VTABLE_WORDS);

	if (!binary_read(binary, vtable->vaddrs.start, words, count * WORD))
		return;
	for (size_t point = -slot / WORD; point <= count; point++) {
		int64_t offset = words[point + slot / WORD], to_top = words[point - 2],
			type_info = words[point - 1];

		if (to_top <= 0 && to_top > -size && (!type_info || type_info >= LOWEST_ADDRESS) &&
		    offset >= to_top && offset < size + to_top)
			add_offset(out, offset);
	}
}

struct base_offsets virtual_bases_offsets(const struct type *type, const struct virtual_base *base)
{
	static const struct index_kind kind = { sizeof(vtable_vector), index_build, vector_free };
	struct base_offsets offsets = { .count = 0 };
	struct binary *binary;
	Dwarf_Die die;

	/* In an object of the class itself, its only virtual base is mostly at the very end. */
	add_offset(&offsets,
		   (int64_t)(type->size - class_definition(base->type)->size) / WORD * WORD);
	if (!type_die(type, &binary, &die))
		return offsets;

	const vtable_vector *vtables = binary_index(binary, &kind);

	vector_each(vtable, vtables) {
		if (vtable->owner && (is_same_class(vtable->owner, type) ||
				      virtual_bases_derives(vtable->owner, type)))
			add_vtable(binary, vtable, base->slot, &offsets);
	}
	vector_each(vtable, vtables) {
		if (!vtable->owner)
			add_vtable(binary, vtable, base->slot, &offsets);
	}
	return offsets;
}
