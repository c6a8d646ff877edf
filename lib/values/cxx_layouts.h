// SPDX-License-Identifier: GPL-2.0-or-later
/* Recognises the classes of libstdc++ and libc++ by their members. For this folder only. */
#pragma once

#include "values/compile.h"

enum {
	MAX_LAYOUT_MEMBERS = 6
};

/* Each is followed by the members that its layout has, in order. */
enum cxx_kind {
	CXX_COUNTED,	   /* the first element's address, their count */
	CXX_RANGE,	   /* the first element's address, that of the end */
	CXX_FIXED_SPAN,	   /* the first element's address */
	CXX_SHORT_STRING,  /* the address and count if it is long, its text and size if short */
	CXX_COUNTED_BITS,  /* the first word's address, the count of bits */
	CXX_RANGE_OF_BITS, /* the first word's address, that of the last, the bits in that */
	CXX_ARRAY,	   /* the elements */
	CXX_SIZED,	   /* the count */
	CXX_DEQUE,    /* of its start and then its end: the element, its block, that one's slot */
	CXX_ADAPTOR,  /* the container that it is taken for */
	CXX_WRAPPER,  /* what it is shown as */
	CXX_OPTIONAL, /* whether it has a value, the value */
	CXX_VARIANT,  /* the index, the union of the alternatives */
	CXX_SMART_POINTER, /* the pointer, or a tuple that begins with it */
	CXX_FUNCTION,	   /* a pointer that is NULL if it is empty */
	CXX_PAIR,	   /* both */
	CXX_TUPLE,	   /* none */
	CXX_DURATION,	   /* the count of ticks */
	CXX_KINDS
};

/* A value of a library's class. */
struct cxx_object {
	enum cxx_kind kind;
	bool is_string;
	struct lvalue whole; /* its type is a definition */
	struct member members[MAX_LAYOUT_MEMBERS];
};

/* It returns false, and fetches nothing, if the members' types are not as expected. */
typedef bool cxx_compile_fn(struct value_walk *walk, const struct cxx_object *object,
			    struct decoder *out);

/* It follows a reference, and never gives an adaptor. */
bool cxx_recognise(const struct lvalue *value, struct cxx_object *out);

static inline struct lvalue cxx_member(const struct cxx_object *object, size_t index)
{
	return lvalue_member(&object->whole, &object->members[index]);
}

/* Whether the class, or the template that it is made from, has one of these names. */
bool cxx_is_named(const struct type *type, const char *names);

/* The first that the type has of several paths, which are separated by spaces. */
bool cxx_find_member(const struct type *type, const char *paths, struct member *out);
