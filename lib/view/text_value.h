// SPDX-License-Identifier: GPL-2.0-or-later
/* Values and durations as a person reads them. */
#pragma once

#include "base/buffer.h"
#include "trace/value.h"

void text_add_value(struct buffer *out, const struct value *value);

/* name=value, name=value */
void text_add_values(struct buffer *out, struct values values);

/* Three digits and a unit, such as 21.3ms, right-aligned in `width` columns. */
void text_add_duration(struct buffer *out, uint64_t duration_ns, int width);
