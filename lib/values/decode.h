// SPDX-License-Identifier: GPL-2.0-or-later
/* From fetched bytes to values. This runs for every call, and allocates only from the arena. */
#pragma once

#include "trace/value.h"
#include "values/fetched.h"

struct values decode_values(const struct fetched *fetched, struct decoders decoders,
			    struct arena *arena);

/* Of a scalar that is not given a name. */
enum value_kind decode_kind_of(const struct type *type);

/* As the count of text: it goes on to a zero. */
#define UP_TO_ZERO ((__int128)1 << 64)

/* For a condition: none is left out, and one that is unavailable has no reason. */
struct values decode_operands(const struct fetched *fetched, struct decoders decoders,
			      struct arena *arena);

/* These are for a decode_fn. Each returns why the value is unavailable, or NULL. */

decode_fn decode_value;
decode_fn decode_text;

/* At most 16 bytes. */
const char *decode_bits(const struct fetched *hit, struct fetch_spans spans,
			unsigned __int128 *out);

/* Leaves `*out` as it is, unless the text or the array is counted. */
const char *decode_length(const struct fetched *fetched, const struct decoder *decoder,
			  unsigned __int128 *out);
