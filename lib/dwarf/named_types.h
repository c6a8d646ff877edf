// SPDX-License-Identifier: GPL-2.0-or-later
/* The types of a file's debug information by name. The first call reads every unit. */
#pragma once

#include "binary/binary.h"
#include "dwarf/type.h"

enum named_kind {
	NAMED_ANY,    /* a typedef comes first */
	NAMED_STRUCT, /* or class */
	NAMED_UNION,
	NAMED_ENUM,
};

/*
 * The name may leave out its outer namespaces. One in the unit that has `near_vaddr` comes first.
 * NULL if there is none, or if others differ from it, which sets `*is_ambiguous` unless that is
 * NULL.
 */
const struct type *named_types_find(struct binary *binary, uint64_t near_vaddr,
				    enum named_kind kind, const char *name, bool *is_ambiguous);
