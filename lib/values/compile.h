// SPDX-License-Identifier: GPL-2.0-or-later
/* From lvalues to a fetch plan, for this folder only. */
#pragma once

#include "values/fetch_plan.h"
#include "values/lvalue.h"
#include "values/request.h"

typedef VECTOR(struct decoder) decoder_vector;

/* Begin with the first three fields set and the rest zeroed. */
struct compiler {
	struct arena *arena;
	const struct fetch_limits *limits;
	size_t string_limit;
	struct compiler *entry; /* set in an exit's compiler, with `last_key` */
	uint32_t *last_key;
	VECTOR(struct guarded_fetch) fetches;
	decoder_vector shown;
	decoder_vector tested;
	decoder_vector after;
	struct fetch_budget budget;
	unsigned shortfalls; /* enum shortfall */
	bool needs_entry;
	bool is_full; /* something was left out, which shorter strings might make room for */
};

/* The decoder of a value that is shown; DECODER_MISSING if it cannot be had. */
struct decoder compile_value(struct compiler *compiler, const struct lvalue *value);

/* The same for a scalar that is compared: a pointer is its address, and an enum its number. */
struct decoder compile_number(struct compiler *compiler, const struct lvalue *value);

/* Takes the vector's items into the arena, and leaves it empty. */
struct decoders compile_keep(struct compiler *compiler, decoder_vector *decoders);

/* Frees the compiler. */
struct fetch_plan compile_finish(struct compiler *compiler);
