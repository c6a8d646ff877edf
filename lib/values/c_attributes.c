// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Qualifiers, GNU attributes, and annotations. Those are spelt as in clang's bounds safety and in
 * Microsoft's SAL, so that headers which have them work as they are.
 */
#include <stdalign.h>
#include <sys/param.h>

#include "base/text.h"
#include "values/c_parser.h"

#define QUALIFIERS                                                                                 \
	"const __const volatile __volatile__ restrict __restrict __restrict__ _Nullable _Nonnull " \
	"_Null_unspecified _Atomic"
#define OTHER_CONVENTIONS                                                                     \
	"ms_abi regparm vectorcall regcall swiftcall swiftasynccall preserve_none interrupt " \
	"ms_struct scalar_storage_order"

typedef bool c_attribute_fn(struct c_parser *parser, struct c_attributes *out);

static bool parse_operand(struct c_parser *parser, struct c_operand *out)
{
	struct c_number unused;

	*out = (struct c_operand){ .is_dereferenced = c_accept(parser, "*") };
	c_accept(parser, "."); /* as the manual pages of Linux have it */
	out->offset = parser->next->offset;
	if (parser->next->kind != C_TOKEN_NAME || c_token_is(parser->next + 1, "(") ||
	    c_find_constant(parser->next->symbol, &unused))
		return false;
	out->name = c_token_is(parser->next, "return") ? "ret" : c_keep_name(parser, parser->next);
	parser->next++;
	return true;
}

static bool parse_factor(struct c_parser *parser, struct c_operand *out)
{
	const struct c_token *start = parser->next;

	if (parse_operand(parser, out))
		return true;
	parser->next = start;
	*out = (struct c_operand){ 0 };
	return c_parse_size(parser, &out->constant);
}

bool c_parse_count(struct c_parser *parser, struct c_extent *out)
{
	out->factor_count = 0;
	do {
		if (!parse_factor(parser, &out->factors[out->factor_count++]))
			return false;
	} while (out->factor_count < MAX_FACTORS && c_accept(parser, "*"));
	return c_token_is(parser->next, ") ]") || parser->next->kind == C_TOKEN_END ||
	       c_fail(parser, "a count is a constant or a name, or a name times one of those");
}

bool c_check_operand(struct c_parser *parser, const struct c_operand *operand,
		     const struct type *type)
{
	if (operand->is_dereferenced && type->kind != TYPE_POINTER)
		return c_fail_at(parser, operand->offset, "'%.60s' is not a pointer",
				 operand->name);
	type = operand->is_dereferenced ? type_target(type) : type;
	return (type_is_scalar(type) && type->kind != TYPE_FLOAT) ||
	       c_fail_at(parser, operand->offset, "'%.60s' is not an integer", operand->name);
}

static bool parse_test(struct c_parser *parser, struct c_test *out)
{
	static const char *const operators[] = {
		[COMPARE_EQUAL] = "==",	     [COMPARE_UNEQUAL] = "!=", [COMPARE_LESS] = "<",
		[COMPARE_NOT_LESS] = ">=",   [COMPARE_GREATER] = ">",  [COMPARE_NOT_GREATER] = "<=",
		[COMPARE_SHARES_BITS] = "&",
	};
	struct c_number constant = { 0 };

	if (!c_expect(parser, "("))
		return false;
	if (!parse_operand(parser, &out->operand))
		return c_fail(parser, "expected a parameter or 'return'");
	out->comparison = COMPARE_UNEQUAL;
	for (size_t i = 0; i < COUNT_OF(operators); i++) {
		if (!operators[i] || !c_accept(parser, operators[i]))
			continue;
		out->comparison = i;
		if (!c_accept(parser, "NULL") && !c_parse_constant(parser, &constant))
			return false;
		break;
	}
	out->constant = constant.value;
	return c_expect(parser, ")");
}

static bool parse_success(struct c_parser *parser, struct c_attributes *out)
{
	return parse_test(parser, &out->success);
}

static bool parse_when(struct c_parser *parser, struct c_attributes *out)
{
	return parse_test(parser, &out->when);
}

static bool parse_errno(struct c_parser *parser, struct c_attributes *out)
{
	out->sets_errno = true;
	return !c_token_is(parser->next, "(") || parse_test(parser, &out->failure);
}

static bool parse_direction(struct c_parser *parser, struct c_attributes *out)
{
	const char *word = parser->next[-1].symbol->text;

	out->extent.is_input |= text_starts(word, "_In");
	out->extent.is_output |= !text_starts(word, "_In_");
	out->extent.ends_at_zero |= text_ends(word, "_z_");
	return true;
}

static bool parse_counted_by(struct c_parser *parser, struct c_attributes *out)
{
	out->extent.counts_bytes = strstr(parser->next[-1].symbol->text, "sized");
	return c_expect(parser, "(") && c_parse_count(parser, &out->extent) &&
	       c_expect(parser, ")");
}

static bool parse_writes_to(struct c_parser *parser, struct c_attributes *out)
{
	out->extent.counts_bytes = strstr(parser->next[-1].symbol->text, "bytes");
	out->extent.is_output = true;
	if (!c_expect(parser, "("))
		return false;
	if (!parse_operand(parser, &out->extent.room))
		return c_fail(parser, "expected a parameter");
	return c_expect(parser, ",") && c_parse_count(parser, &out->extent) &&
	       c_expect(parser, ")");
}

static bool parse_aligned(struct c_parser *parser, struct c_attributes *out)
{
	uint64_t alignment = alignof(max_align_t);
	const struct type *type;

	if (c_accept(parser, "(")) {
		size_t offset = parser->next->offset;
		bool is_type = c_starts_type(parser, parser->next);

		if (is_type ? !c_parse_type_name(parser, &type) : !c_parse_size(parser, &alignment))
			return false;
		alignment = is_type ? type->alignment : alignment;
		out->hides_layout |= is_type && type->kind == TYPE_UNKNOWN;
		if (!powerof2(alignment))
			return c_fail_at(parser, offset, "an alignment is a power of two");
		if (!c_expect(parser, ")"))
			return false;
	}
	out->alignment = MAX(out->alignment, alignment);
	return true;
}

static bool parse_format(struct c_parser *parser, struct c_attributes *out)
{
	uint64_t number, first;

	if (!c_token_is(parser->next, "("))
		return c_expect(parser, "(");
	if (!c_token_is(parser->next + 1, "printf __printf__ gnu_printf __gnu_printf__"))
		return c_skip_group(parser);
	parser->next += 2;
	if (!c_expect(parser, ",") || !c_parse_size(parser, &number) || !c_expect(parser, ",") ||
	    !c_parse_size(parser, &first))
		return false;
	out->format_number = number;
	return c_expect(parser, ")");
}

static bool parse_gnu_attribute(struct c_parser *parser, struct c_attributes *out)
{
	const struct c_token *token = parser->next++;
	const char *text = token->symbol->text;
	size_t wrapping =
		strlen(text) > 4 && text_starts(text, "__") && text_ends(text, "__") ? 2 : 0;
	AUTO(free) char *name = string_slice(text + wrapping, strlen(text) - 2 * wrapping);

	if (text_in_list(name, OTHER_CONVENTIONS))
		return c_fail_at(parser, token->offset, "%s is not supported", name);
	if (text_equal(name, "aligned"))
		return parse_aligned(parser, out);
	if (text_equal(name, "format"))
		return parse_format(parser, out);
	if (text_in_list(name, "counted_by sized_by"))
		return parse_counted_by(parser, out);
	out->is_packed |= text_equal(name, "packed");
	out->is_flag_enum |= text_equal(name, "flag_enum");
	out->hides_layout |=
		text_in_list(name, "mode vector_size ext_vector_type neon_vector_type");
	return !c_token_is(parser->next, "(") || c_skip_group(parser);
}

static bool parse_gnu_attributes(struct c_parser *parser, struct c_attributes *out)
{
	if (!c_expect(parser, "("))
		return false;
	if (!c_expect(parser, "("))
		return false;
	do {
		if (parser->next->kind == C_TOKEN_NAME && !parse_gnu_attribute(parser, out))
			return false;
	} while (c_accept(parser, ","));
	if (!c_expect(parser, ")"))
		return false;
	return c_expect(parser, ")");
}

/* Only those of GCC and clang bear on a layout or a convention. */
static bool parse_standard_attribute(struct c_parser *parser, struct c_attributes *out)
{
	bool is_gnu = c_token_is(parser->next++, "gnu __gnu__ clang _Clang");

	if (c_accept(parser, ":")) {
		if (!c_expect(parser, ":"))
			return false;
		if (parser->next->kind != C_TOKEN_NAME)
			return c_fail(parser, "expected a name");
		if (is_gnu)
			return parse_gnu_attribute(parser, out);
		parser->next++;
	}
	return !c_token_is(parser->next, "(") || c_skip_group(parser);
}

static bool parse_standard_attributes(struct c_parser *parser, struct c_attributes *out)
{
	parser->next++;
	do {
		if (parser->next->kind == C_TOKEN_NAME && !parse_standard_attribute(parser, out))
			return false;
	} while (c_accept(parser, ","));
	if (!c_expect(parser, "]"))
		return false;
	return c_expect(parser, "]");
}

static const struct {
	const char *words;
	c_attribute_fn *parse;
} keywords[] = {
	{ "__attribute__ __attribute", parse_gnu_attributes },
	{ "[", parse_standard_attributes },
	{ "_Alignas alignas", parse_aligned },
	{ "_In_ _In_opt_ _In_z_ _Out_ _Out_opt_ _Out_z_ _Inout_ _Inout_opt_ _Inout_z_",
	  parse_direction },
	{ "__counted_by __counted_by_or_null __sized_by __sized_by_or_null", parse_counted_by },
	{ "_Out_writes_to_ _Out_writes_bytes_to_", parse_writes_to },
	{ "_Success_", parse_success },
	{ "_Errno_", parse_errno },
	{ "_When_", parse_when },
};

static c_attribute_fn *parser_of(const struct c_token *token)
{
	for (size_t i = 0; i < COUNT_OF(keywords); i++) {
		if (c_token_is(token, keywords[i].words))
			return keywords[i].parse;
	}
	return NULL;
}

bool c_is_standard_attribute(const struct c_token *token)
{
	return c_token_is(token, "[") && c_token_is(token + 1, "[");
}

bool c_is_attribute(const struct c_token *token)
{
	if (c_is_standard_attribute(token))
		return true;
	return token->kind == C_TOKEN_NAME && (c_token_is(token, QUALIFIERS) || parser_of(token));
}

bool c_parse_attributes(struct c_parser *parser, struct c_attributes *out)
{
	while (c_is_attribute(parser->next) && !c_is_type_operator(parser->next)) {
		c_attribute_fn *parse = parser_of(parser->next++);

		if (parse && !(c_enter(parser) && c_leave(parser, parse(parser, out))))
			return false;
	}
	return true;
}
