// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/computed.h"

#include <math.h>

#include "values/builtin.h"
#include "values/decode.h"

struct lvalue computed_from(const struct type *type, compute_fn *compile,
			    const struct computed *operands, struct arena *arena)
{
	struct computed *computed = arena_alloc(arena, sizeof(*computed));
	struct lvalue value = lvalue_at(type, piece_missing("it has no place"), 0);

	*computed = *operands;
	computed->compile = compile;
	value.computed = computed;
	return value;
}

const char *computed_calculate(__int128 left, char sign, __int128 right, __int128 *out)
{
	/* It fits every time that 64 bits of seconds can hold, and is far from an overflow. */
	const double limit = 0x1p120;

	if (fabs((double)left) > limit || fabs((double)right) > limit ||
	    (sign == '*' && fabs((double)left * (double)right) > limit))
		return "too large to work out";
	if (sign == '/' && !right)
		return "divided by zero";
	*out = sign == '+'   ? left + right
	       : sign == '-' ? left - right
	       : sign == '*' ? left * right
			     : left / right;
	return NULL;
}

static double calculate_real(double left, char sign, double right)
{
	return sign == '+'   ? left + right
	       : sign == '-' ? left - right
	       : sign == '*' ? left * right
			     : left / right;
}

static const char *decode_arithmetic(const struct fetched *fetched, const struct decoder *decoder,
				     struct arena *arena, struct value *out)
{
	const char *sign = decoder->custom.data;
	struct value left = { 0 }, right = { 0 };
	const char *reason =
		decode_value(fetched, &decoder->parts.items[0], arena, &left)
			?: decode_value(fetched, &decoder->parts.items[1], arena, &right);

	if (reason)
		return reason;
	if (left.kind == VALUE_FLOAT || right.kind == VALUE_FLOAT) {
		out->kind = VALUE_FLOAT;
		out->real =
			calculate_real(computed_real_of(&left), *sign, computed_real_of(&right));
		return NULL;
	}
	out->kind = VALUE_SIGNED;
	return computed_calculate(computed_integer_of(&left), *sign, computed_integer_of(&right),
				  &out->integer);
}

static struct decoder compile_arithmetic(struct compiler *compiler, const struct computed *computed)
{
	struct decoder parts[COUNT_OF(computed->operands)];
	char sign = (char)computed->detail;

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		parts[i] = compile_number(compiler, &computed->operands[i]);
		if (parts[i].kind == DECODER_MISSING)
			return parts[i];
	}
	return (struct decoder){
		DECODER_CUSTOM,
		.parts = { compile_copy(compiler, parts, sizeof(parts)), COUNT_OF(parts) },
		.custom = { decode_arithmetic, compile_copy(compiler, &sign, sizeof(sign)) }
	};
}

struct lvalue computed_arithmetic(const struct lvalue *left, char sign, const struct lvalue *right,
				  struct arena *arena)
{
	bool is_real = left->type->kind == TYPE_FLOAT || right->type->kind == TYPE_FLOAT;

	return computed_from(builtin_type(is_real ? "f64" : "s64"), compile_arithmetic,
			     &(struct computed){ .operands = { *left, *right }, .detail = sign },
			     arena);
}

const char *computed_to_integer(const struct value *number, const struct type *type,
				struct value *out)
{
	__int128 span = (__int128)1 << 8 * type->size, least = type->is_signed ? -span / 2 : 0;

	out->kind = type->is_signed ? VALUE_SIGNED : VALUE_UNSIGNED;
	if (number->kind != VALUE_FLOAT) {
		out->integer = computed_integer_of(number) & (span - 1);
		out->integer -= out->integer >= least + span ? span : 0;
		return NULL;
	}
	/* The fraction is dropped, and NaN fails. */
	if (!(number->real - (double)least > -1 && number->real < (double)(least + span)))
		return "it does not fit the type";
	out->integer = (__int128)number->real;
	return NULL;
}

static const char *decode_conversion(const struct fetched *fetched, const struct decoder *decoder,
				     struct arena *arena, struct value *out)
{
	const struct computed *computed = decoder->custom.data;
	const struct type *old = computed->operands[0].type, *type = computed->operands[1].type;
	struct value number = { 0 };
	const char *reason = decode_value(fetched, decoder->count, arena, &number);

	if (reason)
		return reason;
	/* A float was decoded as the shortest decimal that stands for it. */
	if (number.kind == VALUE_FLOAT && old->size == sizeof(float))
		number.real = (float)number.real;
	if (type->kind == TYPE_INTEGER)
		return computed_to_integer(&number, type, out);
	out->kind = type->kind == TYPE_BOOL ? VALUE_BOOL : VALUE_FLOAT;
	if (type->kind == TYPE_BOOL)
		out->integer = computed_real_of(&number) != 0;
	else
		out->real = computed_real_of(&number);
	return NULL;
}

static struct decoder compile_conversion(struct compiler *compiler, const struct computed *computed)
{
	struct decoder number = compile_number(compiler, computed->operands);

	if (number.kind == DECODER_MISSING)
		return number;
	return (struct decoder){ DECODER_CUSTOM,
				 .count = compile_copy(compiler, &number, sizeof(number)),
				 .custom = { decode_conversion, computed } };
}

/* The second operand is only its type. */
struct lvalue computed_conversion(const struct lvalue *value, const struct type *type,
				  struct arena *arena)
{
	return computed_from(type, compile_conversion,
			     &(struct computed){ .operands = { *value, { .type = type } } }, arena);
}

static const char *decode_property(const struct fetched *fetched, const struct decoder *decoder,
				   struct arena *arena, struct value *out)
{
	const uint64_t numbers[] = { [PROPERTY_PID] = fetched->pid,
				     [PROPERTY_TID] = fetched->tid,
				     [PROPERTY_DURATION] = fetched->duration_ns };

	(void)arena;
	out->kind = VALUE_UNSIGNED;
	out->integer = numbers[*(const enum call_property *)decoder->custom.data];
	return NULL;
}

static struct decoder compile_property(struct compiler *compiler, const struct computed *computed)
{
	enum call_property property = computed->detail;

	return (struct decoder){ DECODER_CUSTOM,
				 .custom = { decode_property, compile_copy(compiler, &property,
									   sizeof(property)) } };
}

struct lvalue computed_property(const struct type *type, enum call_property property,
				struct arena *arena)
{
	return computed_from(type, compile_property, &(struct computed){ .detail = property },
			     arena);
}
