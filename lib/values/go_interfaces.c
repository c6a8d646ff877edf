// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/go_interfaces.h"

#include "base/text.h"
#include "values/builtin.h"
#include "values/decode.h"
#include "values/go_errors.h"
#include "values/go_time.h"

/* Past so many fetches an interface reaches less far, and leaves room for the values after it. */
enum {
	MAX_FETCHES_FOR_CAUSE = 40,
	MAX_FETCHES_FOR_STRING = 60,
	EXTRA_SCALARS = 2, /* what it counts for, besides its two words */
};

/* The data of the decoder, whose one part is the plain form. */
struct go_interface {
	const struct go_boxed *boxed;
	const struct go_errors *errors;
	bool is_error;
	bool knows_time;
};

static const char *const scalar_types[GO_KIND_COUNT] = {
	[GO_BOOL] = "bool",   [GO_INT] = "s64",	    [GO_INT8] = "s8",	 [GO_INT16] = "s16",
	[GO_INT32] = "s32",   [GO_INT64] = "s64",   [GO_UINT] = "u64",	 [GO_UINT8] = "u8",
	[GO_UINT16] = "u16",  [GO_UINT32] = "u32",  [GO_UINT64] = "u64", [GO_UINTPTR] = "u64",
	[GO_FLOAT32] = "f32", [GO_FLOAT64] = "f64",
};

/* A value of such a kind is the interface's second word itself. */
static bool is_direct(enum go_kind kind)
{
	return kind == GO_POINTER || kind == GO_UNSAFE_POINTER || kind == GO_MAP ||
	       kind == GO_CHANNEL || kind == GO_FUNC;
}

/* Whatever is one word: a scalar, or a closure's function. */
static bool decode_first_word(const struct fetched *fetched, const struct go_boxed *boxed,
			      enum go_kind kind, struct value *out)
{
	const char *name = kind == GO_FUNC ? "ptr" : scalar_types[kind];
	struct decoder scalar = { DECODER_SCALAR, .type = name ? builtin_type(name) : NULL,
				  .bytes = boxed->words[0], .is_function = kind == GO_FUNC };

	return name && scalar.bytes.count && !decode_value(fetched, &scalar, NULL, out) &&
	       out->kind != VALUE_POINTER;
}

static bool decode_held(const struct fetched *fetched, const struct go_interface *interface,
			const struct go_descriptor *type, struct arena *arena, struct value *out)
{
	const struct go_boxed *boxed = interface->boxed;
	uint64_t wall, ext;

	if (type->kind == GO_STRING || text_equal(type->name, "[]uint8"))
		return go_boxed_string(fetched, boxed, 0, arena, out);
	if (interface->knows_time && text_equal(type->full_name, "time.Time"))
		return go_boxed_word(fetched, boxed, 0, &wall) &&
		       go_boxed_word(fetched, boxed, 1, &ext) &&
		       go_time_instant(wall, (int64_t)ext, arena, out);
	if (!decode_first_word(fetched, boxed, type->kind, out))
		return false;
	if (type->kind == GO_INT64 && text_equal(type->full_name, "time.Duration"))
		*out = go_time_duration((int64_t)out->integer, arena);
	return true;
}

static bool holds_nil(const struct fetched *fetched, const struct decoder *plain,
		      const struct go_descriptor *type)
{
	struct value data = { 0 };

	return is_direct(type->kind) &&
	       !decode_value(fetched, &plain->parts.items[1], NULL, &data) && !data.integer;
}

static const char *decode_interface(const struct fetched *fetched, const struct decoder *decoder,
				    struct arena *arena, struct value *out)
{
	const struct go_interface *interface = decoder->custom.data;
	const struct go_descriptor *type = go_boxed_type(fetched, interface->boxed);
	struct value *held = arena_alloc(arena, sizeof(*held));
	bool has_value = true;

	if (!type)
		return decode_value(fetched, decoder->parts.items, arena, out);
	if (holds_nil(fetched, decoder->parts.items, type))
		*held = value_of_text(VALUE_NIL, "nil");
	else
		has_value = go_errors_message(interface->errors, fetched, interface->boxed,
					      decoder->limit, arena, held) ||
			    (!interface->is_error &&
			     decode_held(fetched, interface, type, arena, held));
	if (interface->is_error || !has_value) {
		*out = has_value && held->kind == VALUE_STRING
			       ? *held
			       : value_of_text(VALUE_NAME, type->name);
		return NULL;
	}
	held->name = type->name;
	*out = (struct value){ .kind = VALUE_VARIANT, .is_tuple = true, .parts = { held, 1 } };
	return NULL;
}

/* Errors are found in an `error`, and in the `any` of a panic or a logger. */
static enum go_reach reach_for(const struct value_walk *walk, bool is_error, bool has_methods)
{
	size_t fetches = walk->compiler->fetches.count;

	if (fetches > MAX_FETCHES_FOR_STRING)
		return GO_REACH_TYPE;
	return fetches <= MAX_FETCHES_FOR_CAUSE && (is_error || (!has_methods && walk->depth == 1))
		       ? GO_REACH_CAUSE
		       : GO_REACH_STRING;
}

static bool knows_time(const struct type *near)
{
	static const struct index_kind kind = { sizeof(int), NULL, NULL };
	int *verdict = binary_index(go_kind_binary(near), &kind);

	if (!*verdict) {
		const struct type *type = go_kind_find_type(near, "time.Time");

		*verdict = type && go_time_is_time(type) ? 1 : -1;
	}
	return *verdict > 0;
}

static struct decoder compile_dynamic(struct value_walk *walk, const struct lvalue *value,
				      bool has_methods, struct decoder plain)
{
	struct compiler *compiler = walk->compiler;
	bool is_error = text_equal(value->type->name ?: "", "error");
	struct go_interface interface = {
		go_boxed_compile(compiler, value, has_methods,
				 reach_for(walk, is_error, has_methods)),
		go_errors_of(value->type),
		is_error,
		knows_time(value->type),
	};

	walk->scalars_left -= EXTRA_SCALARS;
	return (struct decoder){
		DECODER_CUSTOM,
		.limit = compiler->string_limit,
		.parts = { compile_copy(compiler, &plain, sizeof(plain)), 1 },
		.custom = { decode_interface,
			    compile_copy(compiler, &interface, sizeof(interface)) },
	};
}

bool go_interface_compile(struct value_walk *walk, const struct lvalue *value, struct decoder *out)
{
	const struct type *type = value->type;
	bool has_methods = go_kind_has_members(type, "tab data");
	struct decoder words[2];

	if (!has_methods && !go_kind_has_members(type, "_type data"))
		return false;
	for (size_t i = 0; i < COUNT_OF(words); i++) {
		struct lvalue word = lvalue_member(value, &type->members[i]);

		words[i] = compile_scalar(walk, &word);
		words[i].name = type->members[i].name;
	}
	*out = (struct decoder){ DECODER_STRUCT,
				 .parts = { compile_copy(walk->compiler, words, sizeof(words)),
					    COUNT_OF(words) } };
	if (words[0].kind != DECODER_MISSING && go_descriptors_are_known(go_kind_binary(type)))
		*out = compile_dynamic(walk, value, has_methods, *out);
	words[0].name = NULL;
	*out = compile_unless_zero(walk->compiler, words[0], *out, value_of_text(VALUE_NIL, "nil"));
	return true;
}
