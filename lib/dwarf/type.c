// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/type.h"

#include <sys/param.h>

#include "arch/location.h"
#include "base/map.h"
#include "base/text.h"
#include "dwarf/classes.h"
#include "dwarf/variants.h"

/* No real type is larger, and sums of smaller sizes cannot overflow. */
#define MAX_TYPE_SIZE ((uint64_t)1 << 40)

struct file_type {
	struct type type;
	struct binary *binary;
	Dwarf_Die die;
	bool is_being_read;
};

/* A stand-in for what a pointer points to. */
struct deferred {
	const struct type *pointer;
	struct file_type *target;
};

struct type_index {
	struct map by_entry;
	struct map rust_units; /* those that Rust's refer to */
	VECTOR(struct deferred) deferred;
	int depth;
};

static const struct type void_type = { .kind = TYPE_VOID, .name = "void" };
static const struct type unknown_type = { .kind = TYPE_UNKNOWN };

static void *keep(struct binary *binary, const void *items, size_t size)
{
	return size ? memcpy(arena_alloc(&binary->arena, size), items, size) : NULL;
}

static void read_complex(struct file_type *out)
{
	struct type *type = &out->type;
	struct type half = { .kind = TYPE_FLOAT,
			     .size = type->size / 2,
			     .alignment = type->size / 2,
			     .is_long_double = type->size > 2 * WORD };
	const struct type *kept = keep(out->binary, &half, sizeof(half));
	const struct member halves[] = { { .name = "real", .type = kept },
					 { .name = "imag", .type = kept, .offset = half.size } };

	type->kind = TYPE_STRUCT;
	type->is_complex = true;
	type->alignment = half.alignment;
	type->count = COUNT_OF(halves);
	type->members = keep(out->binary, halves, sizeof(halves));
}

static void read_base(struct file_type *out)
{
	struct type *type = &out->type;
	uint64_t encoding = die_number(&out->die, DW_AT_encoding, 0);
	const char *name = type->name ?: "";

	type->alignment = type->size;
	type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	type->is_uninhabited = text_equal(name, "!");
	if (!type->size)
		type->kind = TYPE_VOID;
	else if (encoding == DW_ATE_complex_float)
		read_complex(out);
	else if (type->size > 2 * WORD)
		type->kind = TYPE_UNKNOWN;
	else if (encoding == DW_ATE_boolean)
		type->kind = TYPE_BOOL;
	else if (encoding == DW_ATE_float)
		type->kind = TYPE_FLOAT;
	else if (encoding == DW_ATE_UTF || text_equal(name, "char"))
		type->kind = TYPE_CHAR;
	else if (type->is_signed || encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char)
		type->kind = TYPE_INTEGER;
	type->is_long_double =
		text_in_list(name, "_Float64x __float80") || text_equal(name, "long double");
}

static void read_enum(struct file_type *out)
{
	AUTO(vector_free) VECTOR(struct enumerator) all = { 0 };
	struct type *type = &out->type;
	const struct type *base = die_type(out->binary, &out->die);

	type->size = type->size ?: base->size;
	type->alignment = type->size;
	type->is_signed = base->is_signed;
	if (!type->size || type->size > WORD)
		return;
	type->kind = TYPE_ENUM;
	die_each(child, &out->die)
	{
		uint64_t bits = die_number(&child, DW_AT_const_value, 0);

		if (dwarf_tag(&child) != DW_TAG_enumerator || !die_name(&child))
			continue;
		type->is_signed |= base->kind == TYPE_VOID && (int64_t)bits < 0;
		vector_push(&all, { die_name(&child), bits & UINT64_MAX >> (64 - 8 * type->size) });
	}
	type->count = all.count;
	type->enumerators = keep(out->binary, all.items, all.count * sizeof(*all.items));
}

/* False for a virtual base, whose offset is only known at run time. */
static bool read_member_offset(Dwarf_Die *die, struct member *member)
{
	uint64_t bit_size = die_number(die, DW_AT_bit_size, 0);
	uint64_t bits = die_number(die, DW_AT_data_bit_offset, 0);
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_attr(die, DW_AT_data_member_location, &attribute)) {
		if (dwarf_getlocation(&attribute, &ops, &count) != 0 || count != 1 ||
		    ops->atom != DW_OP_plus_uconst)
			return false;
		bits += 8 * ops->number;
	}
	/* The older form counts from the highest bit of the storage unit. */
	if (dwarf_hasattr(die, DW_AT_bit_offset))
		bits += 8 * die_number(die, DW_AT_byte_size, member->type->size) -
			die_number(die, DW_AT_bit_offset, 0) - bit_size;
	member->offset = bits / 8;
	member->bit_offset = bits % 8;
	member->bit_size = bit_size;
	return member->offset < MAX_TYPE_SIZE && bit_size <= 128;
}

static void read_members(struct file_type *out, enum type_kind kind)
{
	AUTO(vector_free) VECTOR(struct member) all = { 0 };
	struct type *type = &out->type;

	type->kind = kind;
	type->is_incomplete = dwarf_hasattr(&out->die, DW_AT_declaration);
	die_each(child, &out->die)
	{
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_variant_part)
			return variants_read(out->binary, &child, type);
		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
		    dwarf_hasattr(&child, DW_AT_declaration))
			continue;

		struct member member = { .name = die_name(&child),
					 .type = die_type(out->binary, &child),
					 .is_artificial = die_flag(&child, DW_AT_artificial) };

		type->alignment = MAX(type->alignment, member.type->alignment);
		type->alignment = MAX(type->alignment, die_number(&child, DW_AT_alignment, 1));
		type->is_uninhabited |= kind == TYPE_STRUCT && member.type->is_uninhabited;
		if (read_member_offset(&child, &member))
			vector_push(&all, member);
	}
	type->count = all.count;
	type->members = keep(out->binary, all.items, all.count * sizeof(*all.items));
	type->is_nontrivial = class_is_nontrivial(&out->die, type);
	/* Only its offsets and size show that a struct is packed. */
	vector_each(member, &all) {
		while (!member->bit_size &&
		       member->offset % MIN(member->type->alignment ?: 1, type->alignment ?: 1))
			type->alignment /= 2;
	}
	while (type->alignment > 1 && type->size % type->alignment)
		type->alignment /= 2;
	class_recognise(&out->die, type);
}

static void set_array(struct type *type, const struct type *element, uint64_t count)
{
	type->kind = TYPE_ARRAY;
	type->target = element;
	type->count = count < MAX_TYPE_SIZE / (element->size ?: 1) ? count : 0;
	type->size = type->count * element->size;
	type->alignment = element->alignment;
	type->is_nontrivial = element->is_nontrivial;
	type->is_uninhabited = type->count && element->is_uninhabited;
}

static void read_array(struct file_type *out)
{
	AUTO(vector_free) VECTOR(uint64_t) counts = { 0 };
	const struct type *element = die_type(out->binary, &out->die);

	die_each(child, &out->die)
	{
		if (dwarf_tag(&child) == DW_TAG_subrange_type && counts.count < MAX_DIE_DEPTH)
			vector_push(&counts,
				    die_number(&child, DW_AT_count,
					       die_number(&child, DW_AT_upper_bound, -1) + 1));
	}
	while (counts.count > 1) {
		struct type *row = arena_alloc(&out->binary->arena, sizeof(*row));

		set_array(row, element, counts.items[--counts.count]);
		element = row;
	}
	set_array(&out->type, element, counts.count ? counts.items[0] : 0);
	out->type.is_vector = die_flag(&out->die, DW_AT_GNU_vector);
	if (out->type.is_vector)
		out->type.alignment = out->type.size;
}

static void read_alias(struct file_type *out)
{
	const struct type *real = die_type(out->binary, &out->die);
	const char *name = out->type.name;

	out->type = *real;
	out->type.name = name ?: real->name;
	if (real->is_from_file)
		out->die = ((const struct file_type *)real)->die;
}

static void set_word(struct type *type, enum type_kind kind)
{
	type->kind = kind;
	type->size = type->alignment = WORD;
}

/*
 * gcc lists no members for the typedef of a transparent union, which is passed as its first member.
 * One of a pointer's size, like the address that connect() takes, is a choice of pointers.
 */
static void read_union(struct file_type *out)
{
	struct type *type = &out->type;

	read_members(out, TYPE_UNION);
	if (type->count || !type->size || die_language(&out->die) == LANGUAGE_CXX)
		return;
	if (type->size == WORD)
		set_word(type, TYPE_POINTER);
	else
		type->kind = TYPE_UNKNOWN;
}

/* As the Itanium ABI has them: an offset, or a function and what to add to `this`. */
static void read_member_pointer(struct file_type *out)
{
	static const struct type word = { TYPE_WORD, .size = WORD, .alignment = WORD };
	static const struct member parts[] = {
		{ .name = "function", .type = &word },
		{ .name = "adjustment", .type = &word, .offset = WORD }
	};
	Dwarf_Die target;

	set_word(&out->type, TYPE_WORD);
	if (!die_follow(&out->die, DW_AT_type, &target) || dwarf_peel_type(&target, &target) != 0 ||
	    dwarf_tag(&target) != DW_TAG_subroutine_type)
		return;
	out->type.kind = TYPE_STRUCT;
	out->type.size = 2 * WORD;
	out->type.members = parts;
	out->type.count = COUNT_OF(parts);
}

static void read_type(struct file_type *out)
{
	struct type *type = &out->type;
	int tag = dwarf_tag(&out->die);

	switch (tag) {
	case DW_TAG_base_type:
		return read_base(out);
	case DW_TAG_enumeration_type:
		return read_enum(out);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
		return read_members(out, TYPE_STRUCT);
	case DW_TAG_union_type:
		return read_union(out);
	case DW_TAG_array_type:
		return read_array(out);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		type->is_reference =
			tag != DW_TAG_pointer_type || text_starts(type->name ?: "", "&");
		return set_word(type, TYPE_POINTER);
	case DW_TAG_ptr_to_member_type:
		return read_member_pointer(out);
	case DW_TAG_unspecified_type:
		if (text_equal(type->name ?: "", "decltype(nullptr)"))
			set_word(type, TYPE_POINTER);
		return;
	case DW_TAG_subroutine_type:
		/* In Go this is a pointer to a closure, and so has a size. */
		if (type->size == WORD)
			return set_word(type, TYPE_WORD);
		type->kind = TYPE_FUNCTION;
		return;
	case DW_TAG_typedef:
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		return read_alias(out);
	default:
		return;
	}
}

static void index_free(void *memory)
{
	struct type_index *index = memory;

	map_free(&index->by_entry);
	map_free(&index->rust_units);
	vector_free(&index->deferred);
}

static struct type_index *index_of(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(struct type_index), NULL, index_free };

	return binary_index(binary, &kind);
}

/* dwz moves types to partial units, which have no language. */
static bool is_rust(const struct type_index *index, Dwarf_Die *die)
{
	enum language language = die_language(die);

	return language == LANGUAGE_RUST ||
	       (language == LANGUAGE_OTHER && map_get(&index->rust_units, (uintptr_t)die->cu));
}

static void read_deferred(struct type_index *index)
{
	index->depth++;
	while (index->deferred.count) {
		struct deferred next = index->deferred.items[--index->deferred.count];
		const struct type *target = type_target(next.pointer);

		if (target->is_from_file)
			*next.target = *(const struct file_type *)target;
		else
			next.target->type = *target;
	}
	index->depth--;
}

const struct type *type_of_die(struct binary *binary, Dwarf_Die *die)
{
	struct type_index *index = index_of(binary);
	struct file_type *out = map_get(&index->by_entry, (uintptr_t)die->addr);

	/* Only in a corrupt file does a type contain itself. */
	if (index->depth == MAX_DIE_DEPTH || (out && out->is_being_read))
		return &unknown_type;
	if (out)
		return &out->type;
	out = arena_alloc(&binary->arena, sizeof(*out));
	*out = (struct file_type){ .binary = binary, .die = *die, .is_being_read = true };
	map_put(&index->by_entry, (uintptr_t)die->addr, out);
	if (dwarf_hasattr(die, DW_AT_signature))
		die_follow(die, DW_AT_signature, &out->die);
	out->type.name = die_name(&out->die);
	out->type.is_from_file = true;
	out->type.is_rust = is_rust(index, &out->die);
	if (dwarf_hasattr(&out->die, DW_AT_byte_size))
		out->type.size = die_number(&out->die, DW_AT_byte_size, 0) % MAX_TYPE_SIZE;
	index->depth++;
	read_type(out);
	index->depth--;
	if ((type_has_members(&out->type) || out->type.kind == TYPE_TAGGED_UNION) &&
	    dwarf_tag(die) != DW_TAG_typedef)
		out->type.alignment =
			die_number(die, DW_AT_alignment, out->type.alignment) % MAX_TYPE_SIZE;
	out->is_being_read = false;
	if (!index->depth)
		read_deferred(index);
	return &out->type;
}

const struct type *die_type(struct binary *binary, Dwarf_Die *die)
{
	Dwarf_Die type;

	if (!die_follow(die, DW_AT_type, &type))
		return dwarf_hasattr_integrate(die, DW_AT_type) ? &unknown_type : &void_type;
	if (type.cu != die->cu && is_rust(index_of(binary), die))
		map_add(&index_of(binary)->rust_units, (uintptr_t)type.cu);
	return type_of_die(binary, &type);
}

bool type_die(const struct type *type, struct binary **binary, Dwarf_Die *out)
{
	if (!type->is_from_file)
		return false;
	*binary = ((const struct file_type *)type)->binary;
	*out = ((const struct file_type *)type)->die;
	return true;
}

const struct type *type_target(const struct type *pointer)
{
	if (pointer->target || !pointer->is_from_file)
		return pointer->target ?: &void_type;

	const struct file_type *whole = (const struct file_type *)pointer;
	Dwarf_Die die = whole->die;

	return die_type(whole->binary, &die);
}

const struct type *type_target_later(const struct type *pointer)
{
	struct binary *binary = ((const struct file_type *)pointer)->binary;
	struct file_type *target = arena_alloc(&binary->arena, sizeof(*target));
	struct type_index *index = index_of(binary);

	*target = (struct file_type){ .type = unknown_type };
	vector_push(&index->deferred, { pointer, target });
	return &target->type;
}
