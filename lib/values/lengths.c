// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/lengths.h"

#include <sys/param.h>

#include "values/builtin.h"
#include "values/computed.h"
#include "values/decode.h"

enum {
	MIN_MEASURED_STRING = 256, /* -s is about what is shown */
	MAX_POINTERS_MEASURED = 2,
};

/* It is decoded as a count too, and then has no arena. */
static const char *decode_text_length(const struct fetched *fetched, const struct decoder *decoder,
				      struct arena *arena, struct value *out)
{
	const struct computed *computed = decoder->custom.data;
	AUTO(arena_free) struct arena own = { 0 };
	struct value text = { 0 };
	const char *reason = decode_value(fetched, decoder->count, arena ?: &own, &text);

	if (reason || text.kind != VALUE_STRING)
		return reason ?: NULL_POINTER;
	if (text.is_cut && !computed->may_be_cut)
		return "its end was not read";
	*out = (struct value){ .kind = VALUE_UNSIGNED,
			       .is_cut = text.is_cut,
			       .integer = text.text.length };
	return NULL;
}

static struct decoder compile_text_length(struct compiler *compiler,
					  const struct computed *computed)
{
	size_t limit = compiler->string_limit;

	compiler->string_limit = MAX(limit, MIN_MEASURED_STRING);

	struct decoder text = compile_value(compiler, computed->operands);

	compiler->string_limit = limit;
	if (text.kind == DECODER_MISSING)
		return text;
	return (struct decoder){ DECODER_CUSTOM,
				 .count = compile_copy(compiler, &text, sizeof(text)),
				 .custom = { decode_text_length, computed } };
}

static struct decoder compile_library_length(struct compiler *compiler,
					     const struct computed *computed)
{
	return compile_length(compiler, computed->operands);
}

static bool has_library_length(const struct lvalue *value, const struct fetch_limits *limits,
			       struct arena *arena)
{
	struct compiler trial = { .arena = arena, .limits = limits, .string_limit = 1 };
	struct decoder decoder = compile_length(&trial, value);

	compile_finish(&trial);
	return decoder.kind != DECODER_MISSING || decoder.reason;
}

static struct lvalue sequence_length(const struct lvalue *value, struct arena *arena)
{
	const struct sequence *sequence = &value->type->sequence;
	struct member word = { .type = builtin_type("u64"), .offset = sequence->length_offset };
	struct lvalue length = lvalue_member(value, &word);

	if (!value->is_length_end)
		return length;
	word.offset = sequence->pointer_offset;

	struct lvalue start = lvalue_member(value, &word);

	return computed_arithmetic(&length, '-', &start, arena);
}

static bool is_c_string(const struct type *type)
{
	const struct type *element = type->kind == TYPE_POINTER ? type_target(type) : type->target;

	return element && element->kind == TYPE_CHAR && element->size == 1 &&
	       element != builtin_bytes();
}

static bool own_length(const struct lvalue *value, const struct fetch_limits *limits,
		       struct arena *arena, struct lvalue *out)
{
	const struct type *type = value->type, *size = builtin_type("u64");
	struct computed of_value = { .operands = { *value } };

	if (type->sequence.element)
		*out = sequence_length(value, arena);
	else if (has_library_length(value, limits, arena))
		*out = computed_from(size, compile_library_length, &of_value, arena);
	else if (is_c_string(type))
		*out = computed_from(size, compile_text_length, &of_value, arena);
	else if (type->kind == TYPE_ARRAY && value->count)
		*out = *value->count;
	else if (type->kind == TYPE_ARRAY && type->count)
		*out = lvalue_number(size, (int64_t)type->count);
	else
		return false;
	return true;
}

bool lengths_of(const struct lvalue *value, const struct fetch_limits *limits, struct arena *arena,
		struct lvalue *out)
{
	struct lvalue target = *value;

	for (int i = 0; !own_length(&target, limits, arena, out); i++) {
		if (target.type->kind != TYPE_POINTER || i == MAX_POINTERS_MEASURED)
			return false;
		target = lvalue_pointee(&target, 0, type_target(target.type));
		/* That would be the first of several strings, as in argv. */
		if (target.type->kind == TYPE_POINTER && is_c_string(target.type))
			return false;
	}
	return true;
}
