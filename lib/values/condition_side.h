// SPDX-License-Identifier: GPL-2.0-or-later
/* One side of a comparison, and what the other side makes of it. For this folder only. */
#pragma once

#include "values/condition_compile.h"

struct side {
	const struct expr *expr;
	bool is_literal;
	bool is_name; /* of a variant */
	struct value literal;
	struct lvalue value;
	bool is_at_exit;
};

/* A name on the right may be one of the left's enumerators or variants. */
bool side_resolve_both(const struct condition_compiler *context, struct side *left,
		       struct side *right);

bool side_is_text(const struct side *side);

/* These give a literal the meaning that it has beside the other's type. */
void side_settle_character(const struct condition_compiler *context, const struct side *other,
			   struct side *side, bool is_glob);
void side_settle_number(const struct side *other, struct side *side, bool is_equality);

/* If they are times, makes both numbers of nanoseconds. Fails if only one can be. */
bool side_settle_times(const struct condition_compiler *context, struct side *left,
		       struct side *right);
