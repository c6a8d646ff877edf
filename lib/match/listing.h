// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines of -l, --vars and --lines. */
#pragma once

#include "base/buffer.h"
#include "match/select.h"
#include "values/request.h"

enum listing_kind {
	LISTING_FUNCTIONS, /* -l */
	LISTING_VARIABLES, /* --vars */
	LISTING_LINES,	   /* --lines */
	LISTING_KINDS
};

/* The matches are of one file. `request` gives the engine's limits and the declarations. */
bool listing_add(struct buffer *out, enum listing_kind kind, const match_vector *matches,
		 const struct request *request, struct error *err);
