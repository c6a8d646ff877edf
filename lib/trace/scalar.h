// SPDX-License-Identifier: GPL-2.0-or-later
/* Numbers, as the text and JSON forms both spell them. */
#pragma once

#include "base/buffer.h"
#include "trace/value.h"

/* The integer of a value in decimal, exactly. */
void scalar_add_integer(struct buffer *out, const struct value *value);

/* The fewest digits that read back as the same number; nan, inf or -inf if it is not finite. */
void scalar_add_real(struct buffer *out, double real);
