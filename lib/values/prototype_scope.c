// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/prototype_scope.h"

#include "base/text.h"
#include "values/annotation.h"
#include "values/builtin.h"
#include "values/c_format.h"
#include "values/decode.h"
#include "values/errno_value.h"

static void add_variables(const struct c_function *function, struct scope *scope)
{
	for (size_t i = 0; i < function->parameter_count; i++) {
		struct variable *variable =
			scope_add(scope, &scope->variables, function->parameters[i].name,
				  function->parameters[i].type);

		variable->is_parameter = true;
		variable->location = location_of(piece_missing("its place is not known"));
	}
	if (function->result->kind != TYPE_VOID)
		scope_add(scope, &scope->results, "ret", function->result);
	scope->is_variadic = function->is_variadic;
	scope->is_known = true;
	scope_place(scope, CONVENTION_C);
}

static bool is_integral(const struct type *type)
{
	return type_is_scalar(type) && type->kind != TYPE_FLOAT;
}

/* The low part of an integer is where the whole is. */
static bool can_stand_for(const struct type *declared, const struct type *real)
{
	if (is_integral(declared) && is_integral(real))
		return declared->size <= real->size;
	return declared->size == real->size &&
	       (declared->kind == TYPE_FLOAT) == (real->kind == TYPE_FLOAT);
}

/* A declaration may leave out the last parameters, and name those that are variable. */
static bool take_places(variable_vector *variables, const variable_vector *described,
			bool is_variadic)
{
	if (variables->count > described->count && !is_variadic)
		return false;
	for (size_t i = 0; i < variables->count && i < described->count; i++) {
		if (!can_stand_for(variables->items[i].type, described->items[i].type))
			return false;
		variables->items[i].location = described->items[i].location;
		variables->items[i].is_by_entry = described->items[i].is_by_entry;
	}
	return true;
}

static const struct type *annotated_type(const struct c_parameter *parameter,
					 const struct variable *operands, struct arena *arena)
{
	struct annotation annotation = { annotation_compile_extent, .extent = parameter->extent,
					 .when = parameter->when, .inner = parameter->type,
					 .variables = operands };

	if (c_extent_is_given(&parameter->extent))
		annotation.inner = annotation_apply(&annotation, parameter->type, arena);
	if (!parameter->when.operand.name)
		return annotation.inner;
	annotation.compile = annotation_compile_when;
	return annotation_apply(&annotation, parameter->type, arena);
}

bool prototype_scope_make(const struct c_function *function, const struct scope *scope,
			  bool takes_places, struct prototype_scope *out)
{
	struct arena *arena = &scope->binary->arena;
	struct scope made = { .binary = scope->binary,
			      .vaddr = scope->vaddr,
			      .is_entry = true,
			      .has_no_exit = scope->has_no_exit };
	size_t count = function->parameter_count;

	add_variables(function, &made);
	if (takes_places && (!take_places(&made.variables, &scope->variables, scope->is_variadic) ||
			     !take_places(&made.results, &scope->results, false))) {
		scope_free(&made);
		return false;
	}

	struct variable *operands = arena_alloc(arena, (count + 1) * sizeof(*operands));

	for (size_t i = 0; i < count; i++) {
		operands[i] = made.variables.items[i];
		made.variables.items[i].type =
			annotated_type(&function->parameters[i], operands, arena);
	}
	if (made.results.count)
		operands[count] = *made.results.items;
	if (function->format_number)
		c_format_declare(&made, function->format_number - 1, arena);
	*out = (struct prototype_scope){ made, function, .operands = operands };
	return true;
}

static const struct type *plain_type(const struct type *type, const struct c_extent *extent)
{
	bool is_string = !c_extent_is_given(extent) || (extent->ends_at_zero && !extent->is_output);

	if (type->kind == TYPE_POINTER)
		return builtin_type(type->target->kind == TYPE_CHAR && is_string ? "str" : "ptr");
	if (type->kind == TYPE_FLOAT)
		return builtin_type(type->size == sizeof(float) ? "f32" : "f64");
	if (type->size == sizeof(int))
		return builtin_type(type->is_signed ? "int" : "u32");
	return builtin_type(type->is_signed		       ? "long"
			    : text_equal(type->name, "size_t") ? "size_t"
							       : "u64");
}

void prototype_scope_fill_plain(const struct c_function *function, struct scope *scope)
{
	add_variables(function, scope);
	for (size_t i = 0; i < function->parameter_count; i++)
		scope->variables.items[i].type =
			plain_type(function->parameters[i].type, &function->parameters[i].extent);
	vector_each(result, &scope->results)
		result->type = plain_type(result->type, &(struct c_extent){ 0 });
}

static bool is_asked_for(const struct compiler *exit, const char *name)
{
	vector_each(decoder, &exit->after) {
		if (text_equal(decoder->name, name))
			return true;
	}
	return false;
}

static const char *decode_bare(const struct fetched *fetched, const struct decoder *decoder,
			       struct arena *arena, struct value *out)
{
	if (decode_value(fetched, decoder->parts.items, arena, out))
		return decoder_absent;
	out->is_bare = true;
	return NULL;
}

static void add_errno(const struct prototype_scope *prototype, struct compiler *exit)
{
	struct variable error = { "errno", &errno_type,
				  .location =
					  location_of(piece_of(PIECE_MEMORY, ERRNO_ADDRESS, 0)) };
	struct lvalue value = lvalue_of(&error);
	struct decoder decoder =
		annotation_wrap(exit, compile_value(exit, &value), decode_bare, NULL);

	if (decoder.kind == DECODER_MISSING)
		return;
	decoder = annotation_compile_if(exit, prototype->operands, &prototype->function->sets_errno,
					true, decoder);
	decoder.name = error.name;
	vector_insert(&exit->after, 0, decoder);
}

/* A caller passes NULL for what it does not want to be told. */
static void add_output(const struct prototype_scope *prototype, size_t index, struct compiler *exit)
{
	const struct c_function *function = prototype->function;
	const struct variable *variable = &prototype->scope.variables.items[index];
	const struct c_test is_given = { { variable->name, .index = index },
					 .comparison = COMPARE_UNEQUAL };
	bool has_success = function->success.operand.name;
	struct lvalue value = lvalue_of(variable);

	value.is_of_parameter = true;

	struct decoder decoder = annotation_compile_if(exit, prototype->operands, &is_given, true,
						       compile_value(exit, &value));

	decoder = annotation_compile_if(exit, prototype->operands,
					has_success ? &function->success : &function->sets_errno,
					has_success, decoder);
	decoder.name = variable->name;
	vector_push(&exit->after, decoder);
}

void prototype_scope_add_after(const struct prototype_scope *prototype, struct compiler *exit)
{
	const struct c_function *function = prototype->function;
	unsigned shortfalls = 0;

	if (function->sets_errno.operand.name && !is_asked_for(exit, "errno")) {
		if (exit->limits->reads_thread_locals)
			add_errno(prototype, exit);
		else
			shortfalls |= LACKS_THREAD_LOCALS;
	}
	for (size_t i = 0; i < function->parameter_count; i++) {
		if (!function->parameters[i].extent.is_output ||
		    is_asked_for(exit, prototype->scope.variables.items[i].name))
			continue;
		if (exit->limits->remembers)
			add_output(prototype, i, exit);
		else
			shortfalls |= LACKS_REMEMBERING;
	}
	exit->shortfalls |= prototype->is_builtin && shortfalls ? LACKS_OUTCOME : shortfalls;
}
