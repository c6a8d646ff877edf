// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/rust_layout.h"

#include <sys/param.h>

#include "arch/location.h"
#include "base/memory.h"
#include "base/text.h"

enum {
	MAX_SCALAR_SIZE = 2 * WORD,
	MAX_TYPES_SEEN = 4096, /* variants within variants multiply */
};

struct layout_walk {
	struct rust_layout layout;
	bool is_whole; /* it has an array, or scalars that make no pair */
	bool has_wide_scalar;
	unsigned types_seen;
};

/* The variants of an enum share a scalar where their fields have the same place and class. */
static void add_scalar(struct layout_walk *walk, struct rust_scalar scalar)
{
	struct rust_layout *layout = &walk->layout;

	walk->has_wide_scalar |= scalar.size > WORD;
	layout->is_known &= !scalar.is_float || scalar.size == 4 || scalar.size == 8;
	for (struct rust_scalar *known = layout->scalars; known < layout->scalars + layout->count;
	     known++) {
		if (known->offset != scalar.offset)
			continue;
		walk->is_whole |= known->size != scalar.size || known->is_float != scalar.is_float;
		known->is_bit &= scalar.is_bit;
		return;
	}
	if (layout->count == COUNT_OF(layout->scalars))
		walk->is_whole = true;
	else
		layout->scalars[layout->count++] = scalar;
}

static bool is_bit(const struct type *type)
{
	bool is_small = type->kind == TYPE_BOOL || (type->kind == TYPE_ENUM && type->size == 1);

	for (size_t i = 0; is_small && i < type->count; i++)
		is_small = type->enumerators[i].bits <= 1;
	return is_small;
}

static void add_type(struct layout_walk *walk, const struct type *type, uint64_t offset);

static void add_variants(struct layout_walk *walk, const struct variants *variants, uint64_t offset)
{
	const struct type *tag = variants->tag.type;
	bool has_small_tags = true;

	for (const struct variant *variant = variants->items;
	     variant < variants->items + variants->count; variant++) {
		add_type(walk, variant->type, offset);
		has_small_tags &= variant->is_default || variant->tag <= 1;
	}
	if (tag)
		add_scalar(walk,
			   (struct rust_scalar){ offset + variants->tag.offset, tag->size,
						 .is_bit = tag->size == 1 && has_small_tags });
}

static void add_type(struct layout_walk *walk, const struct type *type, uint64_t offset)
{
	if (!type->size && !type->is_incomplete)
		return;
	if (++walk->types_seen > MAX_TYPES_SEEN || type->is_incomplete || type->is_vector) {
		walk->layout.is_known = false;
	} else if (type->kind == TYPE_TAGGED_UNION) {
		add_variants(walk, &type->variants, offset);
	} else if (type->kind == TYPE_ARRAY) {
		walk->is_whole = true;
		add_type(walk, type->target, offset);
	} else if (type_has_members(type)) {
		for (size_t i = 0; i < type->count; i++)
			add_type(walk, type->members[i].type, offset + type->members[i].offset);
	} else {
		walk->layout.is_known &= type_is_scalar(type);
		add_scalar(walk, (struct rust_scalar){ offset, type->size, type->kind == TYPE_FLOAT,
						       is_bit(type) });
	}
}

/* A scalar fills the value. A pair has no more padding than its alignment needs. */
static bool is_tight(const struct rust_layout *layout, uint64_t size)
{
	const struct rust_scalar *first = &layout->scalars[0], *second = &layout->scalars[1];

	if (layout->count < 2)
		return first->size == size;
	return !first->offset && second->offset >= first->size &&
	       size <= 2 * MAX(first->size, second->size);
}

/* Only a wrapper around a scalar may have a #[repr] that hides it. */
static size_t count_bare_scalars(const struct type *type)
{
	size_t count = 0;

	for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++)
		count += type_is_scalar(type->members[i].type);
	return count;
}

/* Every version splits two bare scalars, and an enum like Option with one, unless it is packed. */
static bool is_surely_split(const struct type *type, const struct rust_layout *layout)
{
	const struct variants *variants = &type->variants;
	size_t fields = 0, scalars = 0;

	if (layout->count != 2 ||
	    type->alignment != MAX(layout->scalars[0].size, layout->scalars[1].size))
		return false;
	for (size_t i = 0; i < variants->count; i++) {
		fields += variants->items[i].type->count;
		scalars += count_bare_scalars(variants->items[i].type);
	}
	return count_bare_scalars(type) == 2 || (fields == 1 && scalars == 1);
}

struct rust_layout rust_layout_of(const struct type *type)
{
	struct layout_walk walk = { .layout.is_known = true };
	struct rust_scalar *scalars = walk.layout.scalars;

	if (type->size > 2 * MAX_SCALAR_SIZE && type->alignment < type->size)
		return walk.layout;
	add_type(&walk, type, 0);
	if (walk.layout.count == 2 && scalars[0].offset > scalars[1].offset) {
		struct rust_scalar second = scalars[0];

		scalars[0] = scalars[1];
		scalars[1] = second;
	}
	if (walk.is_whole || !is_tight(&walk.layout, type->size))
		walk.layout.count = 0;
	walk.layout.is_surely_split = is_surely_split(type, &walk.layout);
	/* A SIMD vector is described as a struct, and only its alignment gives it away. */
	if (type->size > WORD && type->alignment == type->size && !walk.has_wide_scalar)
		walk.layout.is_known = false;
	return walk.layout;
}

enum rust_function rust_function_kind(Dwarf_Die *function)
{
	const char *name = die_name(function) ?: "call";
	AUTO(free) char *stem = string_slice(name, strcspn(name, "<"));

	if (text_in_list(stem, "call call_mut call_once"))
		return RUST_SHIM;
	return *name == '{' ? RUST_CLOSURE : RUST_PLAIN;
}

unsigned long rust_minor_version(Dwarf_Die *function)
{
	const char *version = strstr(die_producer(function), "rustc version 1.");

	return version ? strtoul(strchr(version, '.') + 1, NULL, 10) : 0;
}
