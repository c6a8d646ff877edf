// SPDX-License-Identifier: GPL-2.0-or-later
/* The type behind each vtable of a Rust file, which rustc names "<T as Trait>::{vtable}". */
#pragma once

#include <stdint.h>

#include "dwarf/type.h"

/* Of the file that a type is from; NULL if there is none. They last as long as it does. */
const struct rust_vtables *rust_vtables_of(const struct type *type);

/* NULL if no vtable is described there, or if several types may share it. */
const char *rust_vtables_type_name(const struct rust_vtables *vtables, uint64_t vaddr);

/* String as the file that a type is from has it, or NULL. No vtable of the library leads to it. */
const struct type *rust_vtables_string(const struct type *type);
