// SPDX-License-Identifier: GPL-2.0-or-later
/* Go's built-in types, and those of its time package. */
#include "base/text.h"
#include "dwarf/go_kinds.h"
#include "values/builtin.h"
#include "values/byte_strings.h"
#include "values/decode.h"
#include "values/go_interfaces.h"
#include "values/go_time.h"

/* The members of the runtime's structs that len() and cap() read. */
static const struct header_layout {
	enum go_kind kind;
	const char *length;
	const char *capacity; /* or NULL */
} headers[] = {
	{ GO_MAP, "count", NULL },
	{ GO_MAP, "used", NULL }, /* a Swiss table */
	{ GO_CHANNEL, "qcount", "dataqsiz" },
};

/* The word that is zero in a nil value. It does not count towards the limit of scalars. */
static struct decoder compile_address(const struct value_walk *walk, const struct lvalue *value)
{
	struct value_walk aside = *walk;
	struct lvalue word = *value;

	word.type = builtin_type("ptr");
	word.offset += value->type->sequence.pointer_offset;
	return compile_scalar(&aside, &word);
}

static struct decoder nil_or(struct value_walk *walk, const struct lvalue *value,
			     struct decoder decoder)
{
	struct decoder address = compile_address(walk, value);

	if (decoder.kind == DECODER_MISSING || address.kind == DECODER_MISSING)
		return decoder;
	return compile_unless_zero(walk->compiler, address, decoder,
				   value_of_text(VALUE_NIL, "nil"));
}

static bool compile_pointer(struct value_walk *walk, const struct lvalue *value,
			    struct decoder *out)
{
	*out = nil_or(walk, value, compile_plain(walk, value));
	return true;
}

static bool compile_slice(struct value_walk *walk, const struct lvalue *value, struct decoder *out)
{
	const struct type *element = value->type->sequence.element;
	struct lvalue shown = *value;

	if (!element)
		return false;
	/* A named type of bytes is more likely a code than a character. */
	if (text_in_list(element->name ?: "", "uint8 byte"))
		byte_strings_retype(&shown, walk->compiler->arena);
	*out = nil_or(walk, value, compile_plain(walk, &shown));
	return true;
}

static const struct header_layout *find_header(const struct type *type)
{
	enum go_kind kind = go_kind_of(type);
	struct member member;

	for (const struct header_layout *header = headers; header < headers + COUNT_OF(headers);
	     header++) {
		if (header->kind == kind &&
		    type_member(type_target(type), header->length, &member) &&
		    (!header->capacity ||
		     type_member(type_target(type), header->capacity, &member)))
			return header;
	}
	return NULL;
}

static struct decoder compile_field(struct value_walk *walk, const struct lvalue *value,
				    const char *member_name, const char *name)
{
	struct lvalue header = lvalue_pointee(value, 0, type_target(value->type));
	struct member member;

	type_member(header.type, member_name, &member);

	struct lvalue field = lvalue_member(&header, &member);
	struct decoder decoder = compile_scalar(walk, &field);

	decoder.name = name;
	return decoder;
}

/* A timer's channel has a buffer, which len() and cap() hide or not as GODEBUG says. */
static struct decoder unless_timer(const struct value_walk *walk, const struct lvalue *value,
				   struct decoder decoder, struct decoder otherwise)
{
	const struct choice choices[] = { { 0, 0, decoder }, { 1, ANY_TAG, otherwise } };
	struct value_walk aside = *walk;
	struct member timer;

	if (!type_member(type_target(value->type), "timer", &timer))
		return decoder;
	return compile_choice(walk->compiler, compile_field(&aside, value, timer.name, NULL),
			      choices, COUNT_OF(choices));
}

/* A map or a channel. */
static bool compile_header(struct value_walk *walk, const struct lvalue *value, struct decoder *out)
{
	const struct header_layout *header = find_header(value->type);
	struct decoder address = compile_address(walk, value);
	decoder_vector parts = { 0 };

	if (!header || address.kind == DECODER_MISSING)
		return compile_pointer(walk, value, out);
	vector_push(&parts, compile_field(walk, value, header->length, "len"));
	if (header->capacity)
		vector_push(&parts, compile_field(walk, value, header->capacity, "cap"));
	*out = (struct decoder){ DECODER_STRUCT, .parts = compile_keep(walk->compiler, &parts) };
	*out = nil_or(walk, value, unless_timer(walk, value, *out, address));
	return true;
}

/* The parts are the function, and the closure for when that has no name here. */
static const char *decode_func(const struct fetched *fetched, const struct decoder *decoder,
			       struct arena *arena, struct value *out)
{
	if (!decode_value(fetched, &decoder->parts.items[0], arena, out) && out->kind == VALUE_NAME)
		return NULL;
	*out = (struct value){ 0 };
	return decode_value(fetched, &decoder->parts.items[1], arena, out);
}

/* A closure begins with the address of its code. */
static bool compile_func(struct value_walk *walk, const struct lvalue *value, struct decoder *out)
{
	struct lvalue code = lvalue_pointee(value, 0, builtin_type("ptr"));
	struct decoder parts[] = { compile_scalar(walk, &code), compile_address(walk, value) };

	if (parts[1].kind == DECODER_MISSING)
		return false;
	parts[0].is_function = true;
	*out = (struct decoder){
		DECODER_CUSTOM,
		.parts = { compile_copy(walk->compiler, parts, sizeof(parts)), COUNT_OF(parts) },
		.custom = { .decode = decode_func },
	};
	*out = nil_or(walk, value, *out);
	return true;
}

static const char *decode_duration(const struct fetched *fetched, const struct decoder *decoder,
				   struct arena *arena, struct value *out)
{
	unsigned __int128 bits;
	const char *reason = decode_bits(fetched, decoder->bytes, &bits);

	if (!reason)
		*out = go_time_duration((int64_t)bits, arena);
	return reason;
}

static bool compile_duration(struct value_walk *walk, const struct lvalue *value,
			     struct decoder *out)
{
	if (!text_equal(value->type->name ?: "", "time.Duration"))
		return false;
	*out = compile_scalar(walk, value);
	if (out->kind == DECODER_SCALAR) {
		out->kind = DECODER_CUSTOM;
		out->custom.decode = decode_duration;
	}
	return true;
}

static const char *decode_time(const struct fetched *fetched, const struct decoder *decoder,
			       struct arena *arena, struct value *out)
{
	unsigned __int128 bits;
	const char *reason = decode_bits(fetched, decoder->bytes, &bits);

	if (reason || go_time_instant((uint64_t)bits, (int64_t)(bits >> 64), arena, out))
		return reason;
	return "its year is out of range";
}

static bool compile_time(struct value_walk *walk, const struct lvalue *value, struct decoder *out)
{
	if (!go_time_is_time(value->type))
		return false;
	walk->scalars_left -= 2;
	*out = (struct decoder){ DECODER_CUSTOM, .custom = { .decode = decode_time } };
	if (!compile_spans(walk, value, 0, 2 * WORD, &out->bytes))
		*out = decoder_missing(walk->reason);
	return true;
}

static library_type_fn *const by_kind[GO_KIND_COUNT] = {
	[GO_INT64] = compile_duration, [GO_CHANNEL] = compile_header,
	[GO_FUNC] = compile_func,      [GO_INTERFACE] = go_interface_compile,
	[GO_MAP] = compile_header,     [GO_POINTER] = compile_pointer,
	[GO_SLICE] = compile_slice,    [GO_STRUCT] = compile_time,
};

static bool compile_pretty(struct value_walk *walk, const struct lvalue *value, struct decoder *out)
{
	library_type_fn *compile =
		walk->compiler->is_pretty ? by_kind[go_kind_of(value->type)] : NULL;

	return compile && compile(walk, value, out);
}

/* Strings and slices have theirs as any sequence does. That of a nil map or channel is 0. */
static bool compile_len(struct value_walk *walk, const struct lvalue *value, struct decoder *out)
{
	const struct header_layout *header = find_header(value->type);

	if (!header)
		return false;
	*out = unless_timer(walk, value, compile_field(walk, value, header->length, NULL),
			    decoder_missing("it is a timer's channel"));
	*out = compile_unless_zero(walk->compiler, compile_address(walk, value), *out,
				   (struct value){ .kind = VALUE_SIGNED });
	return true;
}

const struct library_types go_types = { compile_pretty, compile_len };
