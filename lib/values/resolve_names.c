// SPDX-License-Identifier: GPL-2.0-or-later
/* Variables, results, registers, and the properties of a call. */
#include "base/text.h"
#include "values/builtin.h"
#include "values/computed.h"
#include "values/errno_value.h"
#include "values/known_names.h"
#include "values/member_search.h"
#include "values/resolve.h"
#include "values/resolver.h"
#include "values/time_values.h"

enum {
	MAX_NUMBERED_ARGUMENTS = 64
};

static const struct variable *find_variable(const struct scope *scope, const char *name)
{
	vector_each(variable, &scope->variables) {
		if (text_equal(variable->name, name))
			return variable;
	}
	return NULL;
}

static bool fail_unknown(struct resolver *resolver, const char *name)
{
	const struct scope *scope = resolver->scope;
	AUTO(known_names_free) struct known_names known = { 0 };

	if (!scope->is_known)
		return fail(resolver->err, "there is no '%s', and no debug information%s", name,
			    scope->is_entry ? " (use arg0, arg1, ... or ret)" : "");
	vector_each(variable, &scope->variables)
		known_names_add(&known, variable->name);
	if (scope->results.count && !scope->has_no_exit)
		known_names_add(&known, "ret");
	return fail(resolver->err, "there is no '%s' (known: %s)", name, known_names_text(&known));
}

static bool resolve_result(struct resolver *resolver, struct lvalue *out)
{
	const struct scope *scope = resolver->scope;

	resolver->needs_exit = true;
	if (scope->has_no_exit)
		return fail(resolver->err, "no return is traced, so there is no 'ret'");
	if (!scope->is_known && !scope->results.count)
		*out = lvalue_at(builtin_untyped(), piece_of(PIECE_VALUE, arch.result_register, 0),
				 UINT8_MAX);
	else if (scope->results.count == 1 && scope->results.items->type->kind != TYPE_VOID)
		*out = lvalue_of(scope->results.items);
	else if (scope->results.count > 1)
		return fail(resolver->err, "there are several results (use ret.%s or ret[0])",
			    scope->results.items[0].name);
	else
		return fail(resolver->err, "it returns nothing");
	return true;
}

/* Past the declared parameters, it is the word that would be there if all were words. */
static bool resolve_numbered(const struct scope *scope, const char *name, struct lvalue *out)
{
	if (!text_starts(name, "arg") || !text_is_decimal(name + 3))
		return false;

	unsigned long index = strtoul(name + 3, NULL, 10);
	enum convention convention = scope->binary->is_go ? CONVENTION_GO : CONVENTION_C;

	if (index < scope->variables.count && scope->variables.items[index].is_parameter)
		*out = lvalue_of(&scope->variables.items[index]);
	else if (scope->is_entry && index < MAX_NUMBERED_ARGUMENTS)
		*out = lvalue_at(builtin_untyped(), convention_word(convention, index), UINT8_MAX);
	else
		return false;
	out->is_of_parameter = true;
	return true;
}

static bool find_own(const struct scope *scope, const char *name, struct lvalue *out)
{
	const struct variable *variable = find_variable(scope, name);

	if (!variable)
		return false;
	*out = lvalue_of(variable);
	out->is_of_parameter = true;
	return true;
}

static bool find_global(const struct scope *scope, const char *package, const char *name,
			struct lvalue *out)
{
	AUTO(free) char *in_package = string_format("%s.%s", package, name);
	struct variable global;

	if (!scope_find_global(scope, scope->binary->is_go ? in_package : name, &global))
		return false;
	*out = lvalue_of(&global);
	out->is_raw = !global.type->is_from_file;
	return true;
}

static bool find_in_this(const struct resolver *resolver, const char *name, struct lvalue *out)
{
	if (!find_own(resolver->scope, "this", out) || out->type->kind != TYPE_POINTER)
		return false;
	*out = lvalue_pointee(out, 0, type_target(out->type));
	return member_search(out, name, resolver->arena);
}

static bool is_ret(const struct scope *scope, const struct expr *expr)
{
	return scope->is_entry && expr->kind == EXPR_NAME && text_equal(expr->text, "ret");
}

static bool is_errno(const struct scope *scope, const char *name)
{
	return text_equal(name, "errno") && errno_is_of_libc(scope->binary);
}

const struct variable *resolve_named_result(const struct scope *scope, const char *name)
{
	struct lvalue other;

	if (!scope->is_entry || text_equal(name, "ret"))
		return NULL;
	vector_each(result, &scope->results) {
		if (text_equal(result->name, name) && !find_variable(scope, name) &&
		    !is_errno(scope, name) && !resolve_numbered(scope, name, &other) &&
		    !find_global(scope, "main", name, &other))
			return result;
	}
	return NULL;
}

bool resolve_is_result(const struct scope *scope, const struct expr *expr)
{
	vector_each(result, &scope->results) {
		if (expr_has(expr, EXPR_NAME, result->name) &&
		    resolve_named_result(scope, result->name))
			return true;
	}
	return scope->is_entry && expr_has(expr, EXPR_NAME, "ret");
}

bool resolver_name(struct resolver *resolver, const struct expr *expr, struct lvalue *out)
{
	const struct scope *scope = resolver->scope;
	const struct variable *result = resolve_named_result(scope, expr->text);

	if (is_ret(scope, expr))
		return resolve_result(resolver, out);
	if (result) {
		*out = lvalue_of(result);
		resolver->needs_exit = true;
		return !scope->has_no_exit ||
		       fail(resolver->err, "no return is traced, so there is no '%s'", expr->text);
	}
	if (find_own(scope, expr->text, out))
		return true;
	if (is_errno(scope, expr->text)) {
		*out = lvalue_at(&errno_type, piece_of(PIECE_MEMORY, ERRNO_ADDRESS, 0), UINT8_MAX);
		resolver->reads_errno = true;
		return true;
	}
	return resolve_numbered(scope, expr->text, out) ||
	       find_global(scope, "main", expr->text, out) ||
	       find_in_this(resolver, expr->text, out) || fail_unknown(resolver, expr->text);
}

bool resolver_register(struct resolver *resolver, const char *name, struct lvalue *out)
{
	static const char *const types[] = { [1] = "u8", [2] = "u16", [4] = "u32" };
	unsigned size;
	int reg;

	if (!convention_register(name, strlen(name), &reg, &size))
		return fail(resolver->err, "there is no register %%%s", name);
	if (!register_is_float(reg) && text_equal(name, arch_register_name(reg)))
		size = WORD;
	*out = lvalue_at(size == WORD ? builtin_untyped() : builtin_type(types[size]),
			 piece_of(PIECE_VALUE, reg, 0), UINT8_MAX);
	return true;
}

static struct lvalue thread_name(struct arena *arena)
{
	struct type *type = arena_alloc(arena, sizeof(*type));
	struct lvalue name = { type, .sure_loads = UINT8_MAX };

	*type = (struct type){ TYPE_ARRAY, .name = "comm", .size = COMM_SIZE,
			       .target = builtin_type("char"), .count = COMM_SIZE };
	location_add(&name.location, piece_of(PIECE_VALUE, COMM_LOW, 0), 0, WORD);
	location_add(&name.location, piece_of(PIECE_VALUE, COMM_HIGH, 0), WORD, WORD);
	return name;
}

bool resolver_property(struct resolver *resolver, const char *name, struct lvalue *out)
{
	if (text_equal(name, "comm")) {
		*out = thread_name(resolver->arena);
	} else if (!text_equal(name, "dur")) {
		*out = computed_property(builtin_type("s32"),
					 text_equal(name, "pid") ? PROPERTY_PID : PROPERTY_TID,
					 resolver->arena);
	} else if (resolver->scope->is_entry && !resolver->scope->has_no_exit) {
		*out = computed_property(&nanoseconds_type, PROPERTY_DURATION, resolver->arena);
		resolver->needs_exit = true;
	} else {
		return fail(resolver->err, "no return is traced, so there is no 'dur'%s",
			    resolver->request->has_spans ? " (for a span, use --slower)" : "");
	}
	return true;
}

/* One of Go's several results, by name or by number. */
static const struct variable *one_result(const struct scope *scope, const struct expr *expr)
{
	if (scope->results.count < 2 || scope->has_no_exit || !is_ret(scope, expr->left))
		return NULL;
	vector_each(result, &scope->results) {
		if (expr->kind == EXPR_MEMBER
			    ? text_equal(result->name, expr->text)
			    : expr->kind == EXPR_INDEX &&
				      expr->integer == result - scope->results.items)
			return result;
	}
	return NULL;
}

bool resolver_go_selection(struct resolver *resolver, const struct expr *expr, struct lvalue *out)
{
	const struct scope *scope = resolver->scope;
	const struct variable *result = one_result(scope, expr);

	resolver->needs_exit |= result != NULL;
	if (result)
		*out = lvalue_of(result);
	return result ||
	       (scope->binary->is_go && expr->kind == EXPR_MEMBER &&
		expr->left->kind == EXPR_NAME && !find_variable(scope, expr->left->text) &&
		!find_global(scope, "main", expr->left->text, out) &&
		find_global(scope, expr->left->text, expr->text, out));
}
