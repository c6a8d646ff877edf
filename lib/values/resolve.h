// SPDX-License-Identifier: GPL-2.0-or-later
/* What an expression means in a scope. For this folder only. */
#pragma once

#include "values/lvalue.h"
#include "values/request.h"

/* Whether the expression is about the function's result, and so is read at its exit. */
bool resolve_is_result(const struct scope *scope, const struct expr *expr);

/* The result that Go's source calls `name`, if the name means nothing else there; or NULL. */
const struct variable *resolve_named_result(const struct scope *scope, const char *name);

/* What it makes is in the request's arena. An error gives the column, unless that is the first. */
bool resolve_value(struct request *request, const struct scope *scope, const struct expr *expr,
		   struct lvalue *out, struct error *err);

/* The same for a condition, which reads at the exit what needs the result, errno, dur or -A. */
bool resolve_operand(struct request *request, const struct scope *scope, const struct expr *expr,
		     struct lvalue *out, bool *is_at_exit, struct error *err);

/*
 * -a ret:s32 says what an untyped ret is, elsewhere too. With a NAME= it makes another value. Only
 * a condition borrows from --by and --total.
 */
void resolve_borrow_type(struct request *request, const struct scope *scope,
			 const struct expr *expr, bool is_condition, struct lvalue *value);

/* Adds the column to an error, as those do. */
bool resolve_fail_at(unsigned column, struct error *err);
