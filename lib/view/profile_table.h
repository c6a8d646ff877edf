// SPDX-License-Identifier: GPL-2.0-or-later
/* Samples by function: those taken in its own code, and those with it anywhere on the stack. */
#pragma once

#include "base/buffer.h"
#include "view/flame.h"

void profile_table_write(struct buffer *out, const struct flame *samples);
