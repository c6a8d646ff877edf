// SPDX-License-Identifier: GPL-2.0-or-later
/* What kind of type Go's debug information describes, whatever a declaration has named it. */
#pragma once

#include "binary/binary.h"
#include "dwarf/type.h"

enum {
	DW_AT_GO_KIND = 0x2900
};

/* The numbers of reflect.Kind, which both DWARF and the runtime's type descriptors use. */
enum go_kind {
	NOT_GO,
	GO_BOOL,
	GO_INT,
	GO_INT8,
	GO_INT16,
	GO_INT32,
	GO_INT64,
	GO_UINT,
	GO_UINT8,
	GO_UINT16,
	GO_UINT32,
	GO_UINT64,
	GO_UINTPTR,
	GO_FLOAT32,
	GO_FLOAT64,
	GO_COMPLEX64,
	GO_COMPLEX128,
	GO_ARRAY,
	GO_CHANNEL,
	GO_FUNC,
	GO_INTERFACE,
	GO_MAP,
	GO_POINTER,
	GO_SLICE,
	GO_STRING,
	GO_STRUCT,
	GO_UNSAFE_POINTER,
	GO_KIND_COUNT,
};

enum go_kind go_kind_of(const struct type *type);

/* The file that describes a type of Go's. */
struct binary *go_kind_binary(const struct type *type);

/*
 * A declared type by its import path and name, as in "io/fs.PathError"; or NULL. `near` is any type
 * of Go's in the same file.
 */
const struct type *go_kind_find_type(const struct type *near, const char *name);

/* Whether a struct has just these members, in this order. The names are separated by spaces. */
bool go_kind_has_members(const struct type *type, const char *names);
