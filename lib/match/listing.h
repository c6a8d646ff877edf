// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines of -l, --vars and --lines. */
#pragma once

#include "base/buffer.h"
#include "match/select.h"
#include "session/config.h"

/* The matches are of one file. */
bool listing_add(struct buffer *out, const struct config *config, const match_vector *matches,
		 struct error *err);
