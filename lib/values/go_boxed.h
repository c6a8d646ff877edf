// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The value that a Go interface holds. For this folder only.
 *
 * Its type is not known until the probe is hit, and a fetch cannot branch. So the places where the
 * usual types have their parts are all fetched, and the type then says which of them to believe.
 */
#pragma once

#include "dwarf/go_descriptors.h"
#include "values/compile.h"
#include "values/fetched.h"

enum {
	GO_SLOT_SIZE = 2 * WORD, /* of a string or an interface */
	GO_SLOTS = 3,
};

/* How much is fetched. Each includes those before it. */
enum go_reach {
	GO_REACH_TYPE,
	GO_REACH_WORD,	 /* a scalar */
	GO_REACH_STRING, /* one at the start */
	GO_REACH_CAUSE,	 /* a second string, and an error after the first or the second */
};

/* What is not fetched is empty, or NULL. */
struct go_boxed {
	struct fetch_spans type;
	struct fetch_spans words[3];
	const struct decoder *strings[GO_SLOTS];
	const struct go_boxed *causes[GO_SLOTS];
};

/* `has_methods`: the interface begins with an itab, and not with the type. */
const struct go_boxed *go_boxed_compile(struct compiler *compiler, const struct lvalue *interface,
					bool has_methods, enum go_reach reach);

/* NULL if it cannot be read, or is not in the file. */
const struct go_descriptor *go_boxed_type(const struct fetched *fetched,
					  const struct go_boxed *boxed);

/* These are false if that part was not fetched, or could not be read. */
bool go_boxed_word(const struct fetched *fetched, const struct go_boxed *boxed, size_t index,
		   uint64_t *out);
bool go_boxed_string(const struct fetched *fetched, const struct go_boxed *boxed, size_t slot,
		     struct arena *arena, struct value *out);
