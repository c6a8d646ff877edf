// SPDX-License-Identifier: GPL-2.0-or-later
/* The steps of resolving an expression, for the files resolve*.c only. */
#pragma once

#include "values/resolve.h"

struct resolver {
	struct request *request;
	const struct scope *scope;
	struct arena *arena;
	struct error *err;
	bool is_condition;
	unsigned failed_column; /* 0 until it is known; 1 adds nothing to the error */
	bool needs_exit;
	bool reads_errno;
};

/* In resolve_names.c. */

bool resolver_name(struct resolver *resolver, const struct expr *expr, struct lvalue *out);
bool resolver_register(struct resolver *resolver, const char *name, struct lvalue *out);
bool resolver_property(struct resolver *resolver, const char *name, struct lvalue *out);

/* In Go, one of several results or another package's variable. It sets no error. */
bool resolver_go_selection(struct resolver *resolver, const struct expr *expr, struct lvalue *out);

/* In resolve_parts.c. These and the rest change `value` in place. */

bool resolver_member(struct resolver *resolver, const char *name, struct lvalue *value);
bool resolver_element(struct resolver *resolver, int64_t index, struct lvalue *value);
bool resolver_dereference(struct resolver *resolver, struct lvalue *value);
bool resolver_load(struct resolver *resolver, int64_t offset, struct lvalue *value);
bool resolver_take_address(struct resolver *resolver, const struct type *type,
			   struct lvalue *value);

/* In resolve_types.c: left:TYPE, and (TYPE)left. */

bool resolver_retype(struct resolver *resolver, const struct expr *expr, struct lvalue *value);
bool resolver_cast(struct resolver *resolver, const struct expr *expr, struct lvalue *value);

/* In resolve.c. */

bool resolver_count(struct resolver *resolver, const struct expr *expr, struct lvalue *out);
const char *resolver_type_name(const struct type *type);
bool resolver_is_address(const struct type *type);
