// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Compilation units and their functions by address, for this folder only. A unit's DIEs are not
 * read until something in it is asked for.
 */
#pragma once

#include "dwarf/die.h"

struct code_entry {
	struct range vaddrs;
	Dwarf_Die die;
};

typedef VECTOR(struct code_entry) code_vector;

struct unit {
	Dwarf_Die outer; /* has the lines and the addresses */
	Dwarf_Die die;	 /* has the children; with split DWARF it is in another file */
	bool is_read;
	bool has_types;
	bool may_be_folded; /* the linker dropped some of its code, or gave it to two functions */
	size_t parameters;  /* of functions that have code, inlined or not */
	size_t parameters_in_frame; /* those of them that keep one place in the frame */
	code_vector functions;	    /* one for each range, in order of address */
	die_vector inlined;
	die_vector discarded; /* functions that are defined, but have no address */
};

struct units {
	struct unit *items;
	size_t count;
};

/* The linker leaves the DIEs of discarded code in place, at address 0 or 1. */
bool units_is_linked(const struct binary *binary, struct range range);

struct units units_all(struct binary *binary);
struct unit *units_at(struct binary *binary, uint64_t vaddr);

/* Whether this address is in two ranges, of one unit or of two. */
bool units_overlap_at(struct binary *binary, uint64_t vaddr);

/* Whether BOLT has rewritten the code, and the debug information with it. */
bool units_are_from_bolt(struct binary *binary);

/* Fills in the functions and the inlined instances. */
void unit_read(struct binary *binary, struct unit *unit);

/* The function around this address. */
bool units_function(struct binary *binary, uint64_t vaddr, Dwarf_Die *out);

/* The inlined instance that begins at this address, by the `instance` of its struct statement. */
bool units_instance(struct binary *binary, uint64_t vaddr, const void *instance, Dwarf_Die *out);

/*
 * Of the copies that the linker merged at one address, these give the first, which is the one that
 * it kept. units_at() and units_function() give the last.
 */
struct unit *units_first_at(struct binary *binary, uint64_t vaddr);
bool unit_first_function(struct binary *binary, struct unit *unit, uint64_t vaddr, Dwarf_Die *out);

/* Where a function is called, which may be in any of its ranges. False if it has no code. */
bool units_entry(struct binary *binary, Dwarf_Die *function, uint64_t *vaddr);

/* Whether LLVM's link-time optimisation compiled it together with another. */
bool unit_is_merged(struct binary *binary, const struct unit *unit);

/* The assembler, and -g1, name functions and say nothing of their parameters or results. */
bool unit_has_types(const struct unit *unit, Dwarf_Die *function);

/*
 * For compilers that do not say: whether the function and nearly all of its unit keep parameters in
 * the frame. One function proves nothing, as optimised code stores those whose address is taken.
 */
bool unit_is_unoptimised(struct binary *binary, const struct unit *unit, Dwarf_Die *function);
