// SPDX-License-Identifier: GPL-2.0-or-later
/* Attributes of debugging information entries (DIEs), for this folder only. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "binary/binary.h"

/* A corrupt file may nest entries, or chain them, without end. */
enum {
	MAX_DIE_DEPTH = 64
};

typedef VECTOR(Dwarf_Die) die_vector;

/* Declares `child`, a Dwarf_Die. */
#define die_each(child, parent)                                                                \
	for (Dwarf_Die child, *child##_more = dwarf_child(parent, &(child)) ? NULL : &(child); \
	     child##_more; child##_more = dwarf_siblingof(&(child), &(child)) ? NULL : &(child))

/* These look in the entry's abstract origin and specification too. */
const char *die_string(Dwarf_Die *die, unsigned attribute);
const char *die_name(Dwarf_Die *die);
bool die_flag(Dwarf_Die *die, unsigned attribute);
uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise);
bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *out);

/* An attribute of the entry itself that holds a location, in a form that libdw will read. */
bool die_location(Dwarf_Die *die, unsigned attribute, Dwarf_Attribute *out);

/* The path of the source file that declares it, or "". */
const char *die_file(Dwarf_Die *die);

/* The last in the chain of abstract origins, which may be the entry itself. */
Dwarf_Die die_origin(Dwarf_Die *die);

enum language {
	LANGUAGE_OTHER,
	LANGUAGE_C,
	LANGUAGE_CXX,
	LANGUAGE_GO,
	LANGUAGE_RUST,
};

/* Of the unit that the entry is in. */
enum language die_language(Dwarf_Die *die);
const char *die_producer(Dwarf_Die *die);

/* Where an inlined instance is entered. For a function there is units_entry(). */
bool die_entry(Dwarf_Die *die, uint64_t *vaddr);

/* The type that an entry is. */
const struct type *type_of_die(struct binary *binary, Dwarf_Die *die);

/* The type that an entry has; void if it has none. */
const struct type *die_type(struct binary *binary, Dwarf_Die *die);

/* Where a type was read from, with typedefs seen through. False if it is not from a file. */
bool type_die(const struct type *type, struct binary **binary, Dwarf_Die *out);

/*
 * As type_target(), for use while a type is being read, which the target may contain or be part of.
 * The answer is filled in once the outermost type is complete.
 */
const struct type *type_target_later(const struct type *pointer);
