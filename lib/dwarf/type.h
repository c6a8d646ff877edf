// SPDX-License-Identifier: GPL-2.0-or-later
/* A type of the source language, with typedefs and qualifiers seen through. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum type_kind {
	TYPE_UNKNOWN, /* not understood; its size may be known */
	TYPE_VOID,
	TYPE_WORD, /* 64 bits, and no information */
	TYPE_INTEGER,
	TYPE_BOOL,
	TYPE_CHAR,
	TYPE_FLOAT,
	TYPE_ENUM,
	TYPE_POINTER,
	TYPE_FUNCTION,
	TYPE_STRUCT,
	TYPE_UNION,
	TYPE_ARRAY,
	TYPE_TAGGED_UNION, /* a Rust enum with data */
};

/* A struct that stands for a run of elements elsewhere: std::string, &str, a slice. */
struct sequence {
	const struct type *element; /* NULL if it is no such struct */
	uint64_t pointer_offset;
	uint64_t length_offset;
	bool is_text;
};

struct member {
	const char *name; /* NULL for a base class, or an anonymous struct or union */
	const struct type *type;
	uint64_t offset;
	uint8_t bit_offset; /* from the lowest bit of the byte at `offset` */
	uint8_t bit_size;   /* 0 unless it is a bit-field */
	bool is_artificial;
};

struct enumerator {
	const char *name;
	uint64_t bits;
};

struct variant {
	const char *name;
	const struct type *type; /* a struct of its fields, at their offsets in the whole */
	unsigned __int128 tag;	 /* the tag's bits, zero-extended */
	bool is_default;	 /* it has no tag of its own, and is meant by any other */
};

/*
 * If one variant is the default, the tag is a niche: it lies in a field of that variant, and the
 * others have values that the field cannot. The tags of uninhabited variants mean nothing.
 */
struct variants {
	const struct variant *items;
	size_t count;
	struct member tag; /* an integer; its type is NULL if at most one variant is inhabited */
};

/* It lasts as long as its binary. */
struct type {
	enum type_kind kind;
	bool is_signed;
	bool is_reference;   /* a pointer that the language follows by itself */
	bool is_incomplete;  /* only declared */
	bool is_nontrivial;  /* non-trivial for calls (Itanium C++ ABI) */
	bool is_vector;	     /* a SIMD vector */
	bool is_complex;     /* a struct of two floats */
	bool is_long_double; /* as opposed to another float of its size */
	bool is_cxx_string;  /* a std::basic_string, whether or not its layout is known */
	bool is_uninhabited; /* no value has this type, as with Rust's Infallible */
	bool is_rust;
	bool is_from_file;

	const char *name; /* NULL if it has none */
	uint64_t size;
	uint64_t alignment;
	const struct type *target; /* of an array; of a pointer, use type_target() */
	size_t count;		   /* of elements, members or enumerators */
	const struct member *members;
	const struct enumerator *enumerators;
	struct sequence sequence;
	struct variants variants;	     /* of a tagged union, whose `count` is 0 */
	const struct annotation *annotation; /* how a C declaration says to show it; or NULL */
};

/* What a pointer points to, which is read from the file only now. */
const struct type *type_target(const struct type *pointer);

/* The template argument of that number, counting types only; or NULL. */
const struct type *type_argument(const struct type *type, size_t index);

static inline bool type_has_members(const struct type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

/* One number or address. */
static inline bool type_is_scalar(const struct type *type)
{
	return type->kind == TYPE_WORD || type->kind == TYPE_INTEGER || type->kind == TYPE_BOOL ||
	       type->kind == TYPE_CHAR || type->kind == TYPE_FLOAT || type->kind == TYPE_ENUM ||
	       type->kind == TYPE_POINTER;
}

static inline bool type_is_aggregate(const struct type *type)
{
	return type_has_members(type) || type->kind == TYPE_ARRAY ||
	       type->kind == TYPE_TAGGED_UNION;
}

/* Looks into base classes and anonymous members too. The offset is from the start of `type`. */
bool type_member(const struct type *type, const char *name, struct member *out);

/* The same for members that are one inside the other, as in "vec.len". */
bool type_member_at(const struct type *type, const char *path, struct member *out);
