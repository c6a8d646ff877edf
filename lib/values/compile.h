// SPDX-License-Identifier: GPL-2.0-or-later
/* From lvalues to a fetch plan, for this folder only. */
#pragma once

#include "values/fetch_plan.h"
#include "values/lvalue.h"
#include "values/request.h"

enum {
	MAX_SCALARS = 24, /* of one value; each costs the program a copy */
	MAX_ELEMENTS = 16,
	MAX_SLICE_ELEMENTS = 8,
};

#define ANY_TAG (~(unsigned __int128)0)

typedef VECTOR(struct decoder) decoder_vector;

/* Begin with the first three fields set and the rest zeroed. */
struct compiler {
	struct arena *arena;
	const struct fetch_limits *limits;
	size_t string_limit;
	bool is_pretty;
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

/* The length of a library's container; DECODER_MISSING without a reason if it is none. */
struct decoder compile_length(struct compiler *compiler, const struct lvalue *value);

/* The first of the choices that the number selects. */
struct decoder compile_selected(struct compiler *compiler, const struct lvalue *number,
				const struct choice *choices, size_t count);

/* Takes the vector's items into the arena, and leaves it empty. */
struct decoders compile_keep(struct compiler *compiler, decoder_vector *decoders);

/* Frees the compiler. */
struct fetch_plan compile_finish(struct compiler *compiler);

/* The rest is the steps of compile_value(), of which library types are made. */

/* The state of compiling one value. */
struct value_walk {
	struct compiler *compiler;
	int scalars_left;
	int depth;
	size_t variant_count; /* of all the Rust enums so far */
	bool is_in_union;     /* a pointer may be none, so it is not followed */
	const char *reason;   /* why the last step failed */
};

static inline struct decoder decoder_missing(const char *reason)
{
	return (struct decoder){ .kind = DECODER_MISSING, .reason = reason };
}

/* Into the arena. */
void *compile_copy(struct compiler *compiler, const void *items, size_t size);

/* Fetches `size` bytes from `offset` on, or sets the walk's reason. */
bool compile_spans(struct value_walk *walk, const struct lvalue *value, uint64_t offset,
		   uint64_t size, struct fetch_spans *out);

/* Any value, one level further in. */
struct decoder compile_nested(struct value_walk *walk, const struct lvalue *value);

/* The same as if it were no library's type, though its parts may be. */
struct decoder compile_plain(struct value_walk *walk, const struct lvalue *value);

struct decoder compile_scalar(struct value_walk *walk, const struct lvalue *value);
struct decoder compile_struct(struct value_walk *walk, const struct lvalue *value);

/* Text, or up to `count` elements, from `first` on. `decoder` has the length, if there is one. */
struct decoder compile_text(struct value_walk *walk, const struct lvalue *first, uint64_t most,
			    struct decoder decoder);
struct decoder compile_elements(struct value_walk *walk, const struct lvalue *first, uint64_t count,
				struct decoder decoder);

struct decoder compile_constant(struct compiler *compiler, struct value value);

/* Every choice is fetched, and only the selected one is decoded. */
struct decoder compile_choice(struct compiler *compiler, struct decoder selector,
			      const struct choice *choices, size_t count);
struct decoder compile_unless_zero(struct compiler *compiler, struct decoder selector,
				   struct decoder decoder, struct value otherwise);
