// SPDX-License-Identifier: GPL-2.0-or-later
/* From the bytes of an lvalue to the fetches that give them. For this folder only. */
#pragma once

#include "values/compile.h"

/* Adds the fetches for `size` bytes from `offset` on. Returns why that cannot be done, or NULL. */
const char *spans_compile(struct compiler *compiler, const struct lvalue *value, uint64_t offset,
			  uint64_t size, struct fetch_spans *out);
