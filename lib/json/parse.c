// SPDX-License-Identifier: GPL-2.0-or-later
#include "json/parse.h"

#include <yajl/yajl_parse.h>

#include "base/arena.h"
#include "base/vector.h"

static const char byte_order_mark[] = "\xef\xbb\xbf";

struct json_parser {
	yajl_handle yajl;
	json_record_fn *on_record;
	void *context;
	struct error *err;

	struct arena arena;
	VECTOR(struct value) values; /* each open container, followed by the parts it has so far */
	size_t open[JSON_MAX_DEPTH];
	size_t depth;
	const char *key; /* of the next value */
	bool is_in_list;

	uint64_t line;
	uint64_t record_line;
	uint64_t offset;	/* of the piece that is being parsed */
	uint64_t record_offset; /* where the record began, or else the last one or its line ended */
	size_t mark_length;	/* how much of a byte-order mark has been skipped */
	bool has_begun;
};

static int add(struct json_parser *parser, struct value value)
{
	if (!parser->depth && value.kind != VALUE_STRUCT)
		return fail(parser->err,
			    "expected a JSON object (a trace is saved with --format=json)");
	value.name = TAKE(parser->key);
	vector_push(&parser->values, value);
	return true;
}

static int on_null(void *parser)
{
	return add(parser, (struct value){ .kind = VALUE_POINTER });
}

static int on_boolean(void *parser, int truth)
{
	return add(parser, (struct value){ .kind = VALUE_BOOL, .integer = !!truth });
}

/* Some tools write 12 as 12.0, and that must not cost a large integer its last digits. */
static size_t without_zero_fraction(const char *text, size_t length)
{
	size_t end = length;

	while (end && text[end - 1] == '0')
		end--;
	return end && text[end - 1] == '.' ? end - 1 : length;
}

static bool parse_integer(const char *text, size_t length, struct value *out)
{
	bool is_negative = text[0] == '-';
	unsigned __int128 bits = 0;

	for (size_t i = is_negative; i < length; i++) {
		unsigned digit = text[i] - '0';

		if (digit > 9 || __builtin_mul_overflow(bits, 10u, &bits) ||
		    __builtin_add_overflow(bits, digit, &bits))
			return false;
	}
	*out = (struct value){
		.kind = is_negative ? VALUE_SIGNED : VALUE_UNSIGNED,
		.integer = (__int128)(is_negative ? -bits : bits),
	};
	return !is_negative || out->integer < 0;
}

static int on_number(void *context, const char *text, size_t length)
{
	struct json_parser *parser = context;
	struct value value;

	if (!parse_integer(text, without_zero_fraction(text, length), &value))
		value = (struct value){
			.kind = VALUE_FLOAT,
			.real = strtod(arena_copy(&parser->arena, text, length), NULL),
		};
	return add(parser, value);
}

static int on_string(void *context, const unsigned char *bytes, size_t length)
{
	struct json_parser *parser = context;
	const char *copy = arena_copy(&parser->arena, bytes, length);

	return add(parser, (struct value){ .kind = VALUE_STRING, .text = { copy, length } });
}

static int on_key(void *context, const unsigned char *bytes, size_t length)
{
	struct json_parser *parser = context;

	parser->key = arena_copy(&parser->arena, bytes, length);
	return true;
}

/* Just after the token of a callback. */
static uint64_t position(const struct json_parser *parser)
{
	return parser->offset + yajl_get_bytes_consumed(parser->yajl);
}

static bool check_size(const struct json_parser *parser, uint64_t end)
{
	return end - parser->record_offset <= JSON_MAX_RECORD_SIZE ||
	       fail(parser->err, "a record is longer than %dM", JSON_MAX_RECORD_SIZE >> 20);
}

static int open_container(struct json_parser *parser, enum value_kind kind)
{
	if (parser->depth == JSON_MAX_DEPTH)
		return fail(parser->err, "nested more than %d deep", JSON_MAX_DEPTH);
	if (!add(parser, (struct value){ .kind = kind }))
		return false;
	if (!parser->depth) {
		parser->record_line = parser->line;
		parser->record_offset = position(parser) - 1;
	}
	parser->open[parser->depth++] = parser->values.count;
	return true;
}

static int on_start_map(void *parser)
{
	return open_container(parser, VALUE_STRUCT);
}

static int on_start_array(void *context)
{
	struct json_parser *parser = context;

	if (parser->depth || parser->is_in_list)
		return open_container(parser, VALUE_ARRAY);
	parser->is_in_list = true;
	return true;
}

static int end_record(struct json_parser *parser, struct values members)
{
	if (!check_size(parser, position(parser)) ||
	    !parser->on_record(parser->context, members, parser->err))
		return false;
	arena_reset(&parser->arena);
	parser->values.count = parser->record_line = 0;
	parser->record_offset = position(parser);
	return true;
}

static int on_end(void *context)
{
	struct json_parser *parser = context;

	if (!parser->depth) {
		parser->is_in_list = false;
		return true;
	}

	size_t first = parser->open[--parser->depth];
	struct values parts = { parser->values.items + first, parser->values.count - first };
	size_t size = parts.count * sizeof(*parts.items);

	if (!parser->depth)
		return end_record(parser, parts);
	parts.items = memcpy(arena_alloc(&parser->arena, size), parts.items, size);
	parser->values.count = first;
	vector_last(&parser->values)->parts = parts;
	return true;
}

/* yajl does not check what malloc returns, so it gets allocation that cannot fail. */
static void *reallocate(void *context, void *memory, size_t size)
{
	(void)context;
	return memory_resize(memory, size, 1);
}

static void *allocate(void *context, size_t size)
{
	return reallocate(context, NULL, size);
}

static void release(void *context, void *memory)
{
	(void)context;
	free(memory);
}

struct json_parser *json_parser_new(json_record_fn *on_record, void *context)
{
	static const yajl_callbacks callbacks = {
		.yajl_null = on_null,
		.yajl_boolean = on_boolean,
		.yajl_number = on_number,
		.yajl_string = on_string,
		.yajl_start_map = on_start_map,
		.yajl_map_key = on_key,
		.yajl_end_map = on_end,
		.yajl_start_array = on_start_array,
		.yajl_end_array = on_end,
	};
	struct json_parser *parser = NEW(struct json_parser);

	parser->yajl = yajl_alloc(
		&callbacks, &(yajl_alloc_funcs){ allocate, reallocate, release, NULL }, parser);
	parser->on_record = on_record;
	parser->context = context;
	parser->line = 1;
	yajl_config(parser->yajl, yajl_allow_multiple_values, 1);
	/* Every output escapes what is not UTF-8. */
	yajl_config(parser->yajl, yajl_dont_validate_strings, 1);
	return parser;
}

void json_parser_free(struct json_parser *parser)
{
	yajl_free(parser->yajl);
	arena_free(&parser->arena);
	vector_free(&parser->values);
	free(parser);
}

static bool explain_syntax(const struct json_parser *parser, struct error *err)
{
	char *text = (char *)yajl_get_error(parser->yajl, 0, NULL, 0);
	const char *cause = strstr(text, ": ") ? strstr(text, ": ") + 2 : text;
	int length = (int)strcspn(cause, ".\n");

	if (parser->record_line && parser->record_line != parser->line)
		error_set(err, 0, "not valid JSON by line %ju: %.*s", (uintmax_t)parser->line,
			  length, cause);
	else
		error_set(err, 0, "not valid JSON: %.*s", length, cause);
	yajl_free_error(parser->yajl, (unsigned char *)text);
	return false;
}

/* A piece has no line break but at its end. */
static bool feed_piece(struct json_parser *parser, const char *bytes, size_t size,
		       struct error *err)
{
	yajl_status status = yajl_parse(parser->yajl, (const unsigned char *)bytes, size);

	if (status != yajl_status_ok)
		return status == yajl_status_error && explain_syntax(parser, err);
	parser->offset += size;
	if (!check_size(parser, parser->offset))
		return false;
	if (bytes[size - 1] == '\n') {
		parser->line++;
		parser->record_offset = parser->depth ? parser->record_offset : parser->offset;
	}
	return true;
}

static bool check_first_byte(char first, struct error *err)
{
	if (first == '\xff' || first == '\xfe')
		return fail(err, "it is in UTF-16 (convert it with iconv -f UTF-16 -t UTF-8)");
	if (first == '\x1f' || first == '\xfd' || first == '\x28')
		return fail(err, "it seems to be compressed (unpack it into utrace -i -)");
	return (first && strchr("{[ \t\r\n", first)) ||
	       fail(err, "it is not a JSON trace (save one with --format=json)");
}

bool json_parser_feed(struct json_parser *parser, const char *bytes, size_t size, struct error *err)
{
	parser->err = err;
	for (; size && !parser->has_begun; bytes++, size--) {
		if (!*bytes || *bytes != byte_order_mark[parser->mark_length]) {
			parser->has_begun = true;
			if (!check_first_byte(*bytes, err))
				return fail(err, "line 1: %s", err->text);
			break;
		}
		parser->mark_length++;
	}
	while (size) {
		const char *newline = memchr(bytes, '\n', size);
		size_t length = newline ? (size_t)(newline + 1 - bytes) : size;

		if (!feed_piece(parser, bytes, length, err))
			return fail(err, "line %ju: %s",
				    (uintmax_t)(parser->record_line ?: parser->line), err->text);
		bytes += length;
		size -= length;
	}
	return true;
}

uint64_t json_parser_open_line(const struct json_parser *parser)
{
	return parser->record_line;
}
