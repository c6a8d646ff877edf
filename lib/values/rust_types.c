// SPDX-License-Identifier: GPL-2.0-or-later
/* Rust's types, much as {:?} shows them. */
#include "base/text.h"
#include "values/decode.h"
#include "values/library_types.h"
#include "values/rust_enums.h"
#include "values/rust_io_error.h"
#include "values/rust_layouts.h"
#include "values/rust_objects.h"

enum {
	MAX_NESTED_ELEMENTS = 4,
	MAX_BORROWED_SIZE = 8 * WORD, /* a reference to a larger struct is shown as its address */
	NS_PER_SECOND = 1000000000,
};

/* Those whose elements do not lie together, and of which only the length is shown. */
static const struct {
	const char *prefix;
	const char *length;
	const char *other; /* a member that it must have too */
} collections[] = {
	{ "HashMap<", "base.table.table.items", "base.hash_builder" },
	{ "HashMap<", "table.table.items", "hash_builder" },
	{ "HashSet<", "base.map.table.table.items", "base.map.hash_builder" },
	{ "HashSet<", "map.table.table.items", "map.hash_builder" },
	{ "BTreeMap<", "length", "root" },
	{ "BTreeSet<", "map.length", "map.root" },
	{ "BinaryHeap<", "data.len", "data.buf" },
	{ "LinkedList<", "len", "marker" },
	{ "VecDeque<", "len", "buf" },
};

static bool find_unsigned(const struct lvalue *value, const char *prefix, const char *path,
			  struct lvalue *out)
{
	if (!rust_layouts_member(value, prefix, path, out))
		return false;
	*out = rust_layouts_innermost(out);
	return out->type->kind == TYPE_INTEGER && !out->type->is_signed && out->type->size <= WORD;
}

/* Its function gets the numbers from decode_numbers(). */
static struct decoder compile_from_numbers(struct value_walk *walk, decode_fn *decode,
					   const struct lvalue *numbers, size_t count)
{
	AUTO(vector_free) decoder_vector parts = { 0 };

	for (size_t i = 0; i < count; i++) {
		vector_push(&parts, compile_scalar(walk, &numbers[i]));
		if (parts.items[i].kind == DECODER_MISSING)
			return parts.items[i];
	}
	return (struct decoder){ DECODER_CUSTOM, .parts = compile_keep(walk->compiler, &parts),
				 .custom.decode = decode };
}

static const char *decode_numbers(const struct fetched *fetched, const struct decoder *decoder,
				  uint64_t *out)
{
	for (size_t i = 0; i < decoder->parts.count; i++) {
		unsigned __int128 bits;
		const char *reason = decode_bits(fetched, decoder->parts.items[i].bytes, &bits);

		if (reason)
			return reason;
		out[i] = bits;
	}
	return NULL;
}

static const char *decode_ring_length(const struct fetched *fetched, const struct decoder *decoder,
				      struct arena *arena, struct value *out)
{
	uint64_t numbers[3] = { 0 };
	const char *reason = decode_numbers(fetched, decoder, numbers);

	(void)arena;
	out->kind = VALUE_UNSIGNED;
	out->integer = (numbers[0] - numbers[1]) & (numbers[2] - 1);
	return reason;
}

/* Before Rust 1.67 a VecDeque has two indices, and a capacity that is a power of two. */
static bool compile_ring_length(struct value_walk *walk, const struct lvalue *value,
				struct decoder *out)
{
	static const char *const paths[] = { "head", "tail", "buf.cap" };
	struct lvalue numbers[COUNT_OF(paths)];

	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		if (!find_unsigned(value, "VecDeque<", paths[i], &numbers[i]))
			return false;
	}

	const struct type *element = type_argument(value->type, 0);

	if (!element || !element->size)
		return false;
	*out = compile_from_numbers(walk, decode_ring_length, numbers, COUNT_OF(numbers));
	return true;
}

static bool compile_collection_length(struct value_walk *walk, const struct lvalue *value,
				      struct decoder *out)
{
	struct lvalue length, other;

	for (size_t i = 0; i < COUNT_OF(collections); i++) {
		if (find_unsigned(value, collections[i].prefix, collections[i].length, &length) &&
		    rust_layouts_member(value, "", collections[i].other, &other)) {
			*out = compile_scalar(walk, &length);
			return true;
		}
	}
	return compile_ring_length(walk, value, out);
}

static bool compile_collection(struct value_walk *walk, const struct lvalue *value,
			       struct decoder *out)
{
	struct decoder length;

	if (!compile_collection_length(walk, value, &length))
		return false;
	length.name = "len";
	*out = (struct decoder){ DECODER_STRUCT,
				 .parts = { compile_copy(walk->compiler, &length, sizeof(length)),
					    1 } };
	return true;
}

static bool compile_run(struct value_walk *walk, const struct lvalue *value, struct decoder *out)
{
	struct rust_run run;

	if (!rust_layouts_run(value, &run))
		return false;

	struct decoder counted = { .ends_at_zero = run.has_terminator };
	size_t count = type_is_scalar(run.first.type) && !run.first.type->is_reference
			       ? MAX_SLICE_ELEMENTS
			       : MAX_NESTED_ELEMENTS;

	if (!compile_spans(walk, &run.length, 0, WORD, &counted.length))
		*out = decoder_missing(walk->reason);
	else if (run.is_text)
		*out = compile_text(walk, &run.first, UINT64_MAX, counted);
	else
		*out = compile_elements(walk, &run.first, rust_enums_have_room(walk) ? count : 0,
					counted);
	return true;
}

static const char *decode_duration(const struct fetched *fetched, const struct decoder *decoder,
				   struct arena *arena, struct value *out)
{
	static const char *const units[] = { "ns", "\u00b5s", "ms", "s" };
	uint64_t numbers[2] = { 0 }, unit_ns = NS_PER_SECOND;
	const char *reason = decode_numbers(fetched, decoder, numbers);
	uint64_t whole = numbers[0], rest = numbers[1];
	int unit = COUNT_OF(units) - 1;
	char text[64];

	if (reason || rest >= NS_PER_SECOND)
		return reason ?: "not a valid duration";
	for (; !whole && unit; unit--) {
		unit_ns /= 1000;
		whole = rest / unit_ns;
		rest %= unit_ns;
	}

	int length = snprintf(text, sizeof(text), "%ju.%0*ju", (uintmax_t)whole, 3 * unit,
			      (uintmax_t)rest);

	while (text[length - 1] == '0')
		length--;
	length -= text[length - 1] == '.';
	length += snprintf(text + length, sizeof(text) - length, "%s", units[unit]);
	*out = value_of_text(VALUE_NAME, arena_copy(arena, text, length));
	return NULL;
}

static bool compile_duration(struct value_walk *walk, const struct lvalue *value,
			     struct decoder *out)
{
	struct lvalue numbers[2];

	if (value->type->count != COUNT_OF(numbers) ||
	    !find_unsigned(value, "Duration", "secs", &numbers[0]) ||
	    !find_unsigned(value, "Duration", "nanos", &numbers[1]))
		return false;
	*out = compile_from_numbers(walk, decode_duration, numbers, COUNT_OF(numbers));
	return true;
}

static bool is_cow(const struct type *type)
{
	return type->variants.count == 2 && text_starts(type->name ?: "", "Cow<") &&
	       rust_enums_payload(type, "Borrowed") && rust_enums_payload(type, "Owned");
}

/* What the language has, rather than its library. A unit struct is shown by name. */
static bool compile_compound(struct value_walk *walk, const struct lvalue *value,
			     struct decoder *out)
{
	const struct type *type = value->type;

	if (type->kind == TYPE_TAGGED_UNION)
		*out = rust_enums_compile(walk, value, is_cow(type) ? compile_nested : NULL);
	else if (rust_layouts_is_tuple(type))
		*out = rust_enums_compile_tuple(walk, value);
	else if (type->kind == TYPE_VOID)
		*out = compile_constant(walk->compiler, value_of_text(VALUE_NIL, "()"));
	else if (type->kind == TYPE_STRUCT && !type->size && !type->count && type->name &&
		 !type->is_incomplete)
		*out = compile_constant(walk->compiler, value_of_text(VALUE_NAME, type->name));
	else
		return false;
	return true;
}

static library_type_fn *const forms[] = { compile_run,	      rust_objects_compile,
					  compile_duration,   rust_io_error_compile,
					  compile_collection, compile_compound };

static bool is_worth_following(const struct type *reference, const struct type *type)
{
	/* Every fmt() and poll() has one, and it says nothing of the call. */
	if (text_ends(reference->name, " core::fmt::Formatter") ||
	    text_ends(reference->name, " core::task::wake::Context"))
		return false;
	return type_is_scalar(type) || type->kind == TYPE_ARRAY ||
	       (type->kind == TYPE_STRUCT && !type->is_incomplete &&
		type->size <= MAX_BORROWED_SIZE);
}

/* Wrappers and pointers are seen through. A path has only so many loads, which ends any cycle. */
static struct decoder compile_pretty(struct value_walk *walk, const struct lvalue *value)
{
	struct lvalue shown = *value, pointer = { 0 }, inner;
	struct decoder decoder;

	for (;; shown = inner) {
		if (rust_layouts_pointee(&shown, &inner)) {
			if (!rust_enums_have_room(walk) ||
			    lvalue_piece(&inner, 0).kind == PIECE_MISSING)
				return compile_plain(walk, &shown);
			pointer = shown;
		}
		if (!rust_layouts_unwrap(&shown, &inner))
			break;
	}
	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		if (forms[i](walk, &shown, &decoder))
			return decoder;
	}
	if (pointer.type && pointer.type->is_reference &&
	    !is_worth_following(pointer.type, shown.type))
		return compile_scalar(walk, &pointer);
	return compile_plain(walk, &shown);
}

static bool compile_rust(struct value_walk *walk, const struct lvalue *value, struct decoder *out)
{
	if (walk->compiler->is_pretty && value->type->is_rust)
		*out = compile_pretty(walk, value);
	else if (value->type->kind == TYPE_TAGGED_UNION)
		*out = rust_enums_compile(walk, value, NULL);
	else
		return false;
	return true;
}

/* CStr's length counts its terminator, which len() does not. */
static struct decoder compile_run_length(struct value_walk *walk, const struct lvalue *value)
{
	struct rust_run run;

	if (!rust_layouts_run(value, &run) || run.has_terminator)
		return decoder_missing("it has no length");
	return compile_scalar(walk, &run.length);
}

static bool compile_rust_length(struct value_walk *walk, const struct lvalue *value,
				struct decoder *out)
{
	struct lvalue inner = rust_layouts_innermost(value);
	struct rust_run run;

	if (rust_layouts_run(&inner, &run) && !run.has_terminator) {
		*out = compile_scalar(walk, &run.length);
	} else if (inner.type->is_rust && inner.type->kind == TYPE_ARRAY) {
		*out = compile_constant(
			walk->compiler,
			(struct value){ .kind = VALUE_UNSIGNED, .integer = inner.type->count });
	} else if (is_cow(inner.type)) {
		*out = rust_enums_compile(walk, &inner, compile_run_length);
	} else {
		return compile_collection_length(walk, &inner, out);
	}
	return true;
}

const struct library_types rust_types = { compile_rust, compile_rust_length };
