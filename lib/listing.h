// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines of -l. */
#pragma once

#include "base/buffer.h"
#include "plan/select.h"

void listing_add(struct buffer *out, const match_vector *matches);
