// SPDX-License-Identifier: GPL-2.0-or-later
/* From a name in a symbol table to the name in the source. */
#pragma once

#include "base/buffer.h"

/* The length of `raw` without what compilers append to their copies: .isra.0, .cold and so on. */
size_t demangle_stem_length(const char *raw);

bool demangle_is_mangled(const char *raw);

/* `length` is that of its stem. */
bool demangle_is_rust(const char *raw, size_t length);

/* Adds the C++ or Rust name without parameters, hash or ABI tags; any other name as it is. */
void demangle(struct buffer *out, const char *raw, size_t length);

/* False only if `name` is neither `raw`, nor its stem, nor what that demangles to. */
bool demangle_may_give(const char *raw, const char *name);

/* Adds a C++ name with its parameters, after its result if it is a template. False for any other.
 */
bool demangle_signature(struct buffer *out, const char *raw);
