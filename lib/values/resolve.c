// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/resolve.h"

#include "dwarf/class_info.h"
#include "values/builtin.h"
#include "values/computed.h"
#include "values/lengths.h"
#include "values/resolver.h"

static bool resolve(struct resolver *resolver, const struct expr *expr, struct lvalue *out);

const char *resolver_type_name(const struct type *type)
{
	return type->name ?: type_has_members(type) ? "the struct" : "the value";
}

bool resolver_is_address(const struct type *type)
{
	return type->size == WORD && (type->kind == TYPE_POINTER || type->kind == TYPE_WORD ||
				      type->kind == TYPE_INTEGER);
}

static bool resolve_followed(struct resolver *resolver, const struct expr *expr, struct lvalue *out)
{
	if (!resolve(resolver, expr, out))
		return false;
	lvalue_follow_reference(out);
	return true;
}

static bool check_integer(struct resolver *resolver, const struct type *type)
{
	return type->kind == TYPE_INTEGER || type->kind == TYPE_WORD || type->kind == TYPE_CHAR ||
	       fail(resolver->err, "the count is not an integer");
}

bool resolver_count(struct resolver *resolver, const struct expr *expr, struct lvalue *out)
{
	return resolve_followed(resolver, expr, out) && check_integer(resolver, out->type);
}

/* As in C, the difference of two pointers counts elements. */
static bool resolve_arithmetic(struct resolver *resolver, const struct expr *expr,
			       struct lvalue *out)
{
	struct lvalue right;

	if (!resolve_followed(resolver, expr->left, out) ||
	    !resolve_followed(resolver, expr->right, &right))
		return false;
	if (expr->integer != '-' || out->type->kind != TYPE_POINTER ||
	    right.type->kind != TYPE_POINTER) {
		if (!check_integer(resolver, out->type) || !check_integer(resolver, right.type))
			return false;
		*out = computed_arithmetic(out, (char)expr->integer, &right, resolver->arena);
		return true;
	}

	uint64_t size = class_definition(type_target(out->type))->size ?: 1;

	if (size != (class_definition(type_target(right.type))->size ?: 1))
		return fail(resolver->err, "the two point to elements of different sizes");
	*out = computed_arithmetic(out, '-', &right, resolver->arena);
	right = lvalue_number(builtin_type("s64"), (int64_t)size);
	*out = computed_arithmetic(out, '/', &right, resolver->arena);
	return true;
}

/* Of several values with one name, it is the last that the scope has. */
static bool resolve_alias(struct resolver *resolver, const struct expr *expr, struct lvalue *out)
{
	struct resolver inner = { resolver->request, resolver->scope, resolver->arena,
				  .err = resolver->err };
	const struct scope *scope = resolver->scope;
	bool resolves = expr->integer && (!scope->is_entry || scope->has_no_exit)
				? fail(resolver->err, "no return is traced")
				: resolve(&inner, expr->left, out);

	if (!resolves)
		return expr->right && resolve_alias(resolver, expr->right, out);
	resolver->needs_exit |= inner.needs_exit || expr->integer;
	vector_each(requested, &resolver->request->exprs)
		requested->gives_type |= requested->expr == expr->left;
	return true;
}

static bool resolve_length(struct resolver *resolver, struct lvalue *value)
{
	return lengths_of(value, resolver->request->limits, resolver->arena, value) ||
	       fail(resolver->err, "%s has no length", resolver_type_name(value->type));
}

static bool is_literal(const struct expr *expr)
{
	return expr->kind == EXPR_CAST ? is_literal(expr->left) : expr_is_literal(expr);
}

/* `value` is that of the expression's left. */
static bool apply(struct resolver *resolver, const struct expr *expr, struct lvalue *value)
{
	if (expr->kind == EXPR_CAST)
		return resolver_cast(resolver, expr, value);
	if (value->computed)
		return fail(resolver->err,
			    "a number that utrace works out can only be shown, cast or compared");
	if (value->type->kind == TYPE_POINTER && is_literal(expr->left))
		return fail(resolver->err, "a fixed address cannot be read (name the variable)");
	if (expr->kind == EXPR_DEREFERENCE)
		return resolver_dereference(resolver, value);
	lvalue_follow_reference(value);
	switch (expr->kind) {
	case EXPR_MEMBER:
		return resolver_member(resolver, expr->text, value);
	case EXPR_ADDRESS:
		return resolver_take_address(resolver, builtin_type("ptr"), value);
	case EXPR_TYPED:
		return resolver_retype(resolver, expr, value);
	case EXPR_LENGTH:
		return resolve_length(resolver, value);
	case EXPR_LOAD:
		return resolver_load(resolver, (int64_t)expr->integer, value);
	default:
		return resolver_element(resolver, (int64_t)expr->integer, value);
	}
}

static bool resolve_by_kind(struct resolver *resolver, const struct expr *expr, struct lvalue *out)
{
	switch (expr->kind) {
	case EXPR_NAME:
		return resolver_name(resolver, expr, out);
	case EXPR_REGISTER:
		return resolver_register(resolver, expr->text, out);
	case EXPR_PROPERTY:
		return resolver_property(resolver, expr->text, out);
	case EXPR_ALIAS:
		return resolve_alias(resolver, expr, out);
	case EXPR_ARITHMETIC:
		return resolve_arithmetic(resolver, expr, out);
	case EXPR_INTEGER:
		*out = lvalue_number(builtin_type(expr->integer < 0 ? "s64" : "u64"),
				     (int64_t)expr->integer);
		return (expr->integer >= INT64_MIN && expr->integer <= UINT64_MAX) ||
		       fail(resolver->err, "the number has over 64 bits");
	case EXPR_VARIANT:
		return fail(resolver->err,
			    "%s(...) can only follow an enum and == or !=", expr->text);
	default:
		return resolver_go_selection(resolver, expr, out) ||
		       (resolve(resolver, expr->left, out) && apply(resolver, expr, out));
	}
}

static bool resolve(struct resolver *resolver, const struct expr *expr, struct lvalue *out)
{
	if (resolve_by_kind(resolver, expr, out))
		return true;
	resolver->failed_column = resolver->failed_column ?: expr->column;
	return false;
}

bool resolve_fail_at(unsigned column, struct error *err)
{
	return column > 1 && fail(err, "%s, at column %u", err->text, column);
}

bool resolve_operand(struct request *request, const struct scope *scope, const struct expr *expr,
		     struct lvalue *out, bool *is_at_exit, struct error *err)
{
	struct resolver resolver = { request, scope, &request->arena, err, .is_condition = true };

	if (!resolve(&resolver, expr, out))
		return resolve_fail_at(resolver.failed_column, err);
	*is_at_exit = resolver.needs_exit ||
		      (resolver.reads_errno && scope->is_entry && !scope->has_no_exit);
	return true;
}

bool resolve_value(struct request *request, const struct scope *scope, const struct expr *expr,
		   struct lvalue *out, struct error *err)
{
	struct resolver resolver = { request, scope, &request->arena, .err = err };

	return resolve(&resolver, expr, out) || resolve_fail_at(resolver.failed_column, err);
}

void resolve_borrow_type(struct request *request, const struct scope *scope,
			 const struct expr *expr, bool is_condition, struct lvalue *value)
{
	if (!lvalue_is_untyped(value))
		return;
	vector_each(requested, &request->exprs) {
		struct lvalue typed;
		struct error unused;

		if ((is_condition || requested_expr_is_shown(requested)) &&
		    requested_expr_types(requested, expr) &&
		    resolve_value(request, scope, requested->expr, &typed, &unused)) {
			*value = typed;
			requested->gives_type = true;
			return;
		}
	}
}
