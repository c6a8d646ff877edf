// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/condition_library.h"

#include "base/text.h"
#include "dwarf/go_kinds.h"
#include "values/builtin.h"
#include "values/variant_values.h"

static unsigned yield_of_constant(const struct value *value)
{
	if (value->kind == VALUE_NIL)
		return YIELDS_NIL;
	if (value_has_text(value))
		return value->kind == VALUE_STRING ? YIELDS_TEXT : YIELDS_NAME;
	return value_has_parts(value) ? YIELDS_OTHER : YIELDS_NUMBER;
}

static unsigned yields_of(const struct decoder *decoder)
{
	unsigned yields = 0;

	switch (decoder->kind) {
	case DECODER_MISSING:
		return 0;
	case DECODER_SCALAR:
		return (decoder->type->kind == TYPE_ENUM && !decoder->is_number) ||
				       decoder->is_function
			       ? YIELDS_NAME
			       : YIELDS_NUMBER;
	case DECODER_TEXT:
		return YIELDS_TEXT;
	case DECODER_CONSTANT:
		return yield_of_constant(decoder->constant);
	case DECODER_CHOICE:
		for (size_t i = 0; i < decoder->choices.count; i++)
			yields |= yields_of(&decoder->choices.items[i].decoder);
		return yields;
	case DECODER_VARIANT:
		return decoder->is_tuple ? yields_of(decoder->parts.items) : YIELDS_OTHER;
	case DECODER_CUSTOM:
		return YIELDS_UNKNOWN;
	default:
		return YIELDS_OTHER;
	}
}

static struct decoder compile_aside(const struct condition_compiler *context,
				    const struct lvalue *value, bool is_pretty)
{
	struct compiler trial = { context->entry->arena, context->entry->limits, .string_limit = 1,
				  .is_pretty = is_pretty };
	struct decoder decoder = compile_value(&trial, value);

	compile_finish(&trial);
	return decoder;
}

unsigned condition_library_trial(const struct condition_compiler *context,
				 const struct lvalue *value, bool is_pretty)
{
	struct decoder decoder = compile_aside(context, value, is_pretty);

	return yields_of(&decoder);
}

static bool offer(const char *name, const char *wanted, struct known_names *out)
{
	if (out)
		known_names_add(out, name);
	return wanted && text_equal(name, wanted);
}

static bool find_name(const struct decoder *decoder, const char *wanted, struct known_names *out)
{
	bool is_found = false;

	if (decoder->kind == DECODER_VARIANT)
		return offer(decoder->parts.items->name, wanted, out);
	if (decoder->kind == DECODER_CONSTANT)
		return decoder->constant->kind == VALUE_NAME &&
		       offer(decoder->constant->text.bytes, wanted, out);
	for (size_t i = 0; decoder->kind == DECODER_SCALAR && decoder->type->kind == TYPE_ENUM &&
			   i < decoder->type->count;
	     i++)
		is_found |= offer(decoder->type->enumerators[i].name, wanted, out);
	for (size_t i = 0; decoder->kind == DECODER_CHOICE && i < decoder->choices.count; i++)
		is_found |= find_name(&decoder->choices.items[i].decoder, wanted, out);
	return is_found;
}

bool condition_library_names(const struct condition_compiler *context, const struct lvalue *value,
			     const char *wanted, struct known_names *out)
{
	struct decoder decoder = compile_aside(context, value, true);

	return find_name(&decoder, wanted, out);
}

bool condition_library_presence(const struct condition_compiler *context, struct lvalue *value)
{
	enum go_kind kind = go_kind_of(value->type);
	struct lvalue held;

	if (kind == GO_INTERFACE || kind == GO_SLICE) {
		*value = lvalue_member(
			value, &(struct member){ .type = builtin_type("ptr"),
						 .offset = value->type->sequence.pointer_offset });
		return true;
	}
	if (!variant_values_optional(value, context->entry->arena, &held))
		return variant_values_test(value, "Some", context->entry->arena);
	*value = held.precondition->number;
	return true;
}
