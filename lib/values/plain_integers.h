// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A short cut past the decoders for values that are each some bytes of one word, which cannot fail
 * to be read. With it, --by on an integer costs little more than -c.
 */
#pragma once

#include "base/arena.h"
#include "values/fetch_plan.h"

struct plain_integer {
	struct value blank; /* all but the number */
	int fetch;
	uint8_t bits_above, bits_unused; /* in the word: those above it, and all but its own */
	bool is_signed;
};

/* One for each of the plan's `decoders`; or NULL, unless there are some, and all are plain. */
const struct plain_integer *plain_integers_of(const struct fetch_plan *fetch_plan,
					      struct decoders decoders, struct arena *arena);

static inline void plain_integer_decode(const struct plain_integer *plain, uint64_t word,
					struct value *out)
{
	uint64_t top = word << plain->bits_above;

	*out = plain->blank;
	out->integer = plain->is_signed ? (__int128)((int64_t)top >> plain->bits_unused)
					: top >> plain->bits_unused;
}
