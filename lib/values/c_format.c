// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the arguments are is known only once the format has been read. So every place where one of
 * the first few may be is fetched, with the text that it would point to, and the format then picks
 * among those.
 */
#include "values/c_format.h"

#include <ctype.h>
#include <sys/param.h>

#include "values/annotation.h"
#include "values/builtin.h"
#include "values/decode.h"

enum {
	MAX_WORDS = 12,
	MAX_STRINGS = 6, /* a later one is shown as its address */
	MAX_REALS = 8,

	/* Of the variables, and of the decoder's parts. */
	FORMAT = 0,
	FIRST_WORD,
	FIRST_REAL = FIRST_WORD + MAX_WORDS,
	FIRST_STRING = FIRST_REAL + MAX_REALS,
	SLOT_COUNT = FIRST_STRING + MAX_STRINGS,
};

struct format_walk {
	const struct fetched *fetched;
	const struct decoder *slots;
	struct arena *arena;
	const char *at;
	size_t words;
	size_t reals;
	struct value *values;
	size_t count;
};

static struct value *take(struct format_walk *walk, size_t slot)
{
	struct value *value = &walk->values[walk->count++];
	const char *reason = decode_value(walk->fetched, &walk->slots[slot], walk->arena, value);

	if (reason)
		*value = value_of_text(VALUE_UNAVAILABLE, reason);
	return value;
}

static struct value *take_word(struct format_walk *walk, enum value_kind kind, unsigned size)
{
	if (walk->words == MAX_WORDS)
		return NULL;

	struct value *value = take(walk, FIRST_WORD + walk->words++);
	unsigned unused = 64 - 8 * size;

	if (value->kind == VALUE_UNAVAILABLE)
		return value;

	uint64_t top = (uint64_t)value->integer << unused;

	value->kind = kind;
	value->integer = kind == VALUE_SIGNED ? (__int128)((int64_t)top >> unused) : top >> unused;
	return value;
}

/* With a precision, a string needs no terminator. */
static bool take_string(struct format_walk *walk, int64_t precision)
{
	if (walk->words >= MAX_STRINGS)
		return take_word(walk, VALUE_POINTER, WORD);

	struct value *value = take(walk, FIRST_STRING + walk->words++);

	if (value->kind == VALUE_STRING && precision >= 0 &&
	    (uint64_t)precision <= value->text.length) {
		value->text.length = precision;
		value->is_cut = false;
	}
	return true;
}

/* A width or a precision. */
static bool read_amount(struct format_walk *walk, int64_t *out)
{
	char *end;

	if (*walk->at != '*') {
		*out = isdigit((unsigned char)*walk->at) ? strtoll(walk->at, &end, 10) : 0;
		walk->at += strspn(walk->at, "0123456789");
		return true;
	}

	const struct value *amount = isdigit((unsigned char)*++walk->at)
					     ? NULL
					     : take_word(walk, VALUE_SIGNED, sizeof(int));

	*out = amount ? (int64_t)amount->integer : 0;
	return amount && amount->kind == VALUE_SIGNED;
}

/* False if the argument, and so any later one, cannot be found. */
static bool read_conversion(struct format_walk *walk)
{
	int64_t width, precision = -1;

	walk->at += strspn(walk->at, "#0- +'I");
	if (!read_amount(walk, &width) ||
	    (*walk->at == '.' && (walk->at++, !read_amount(walk, &precision))))
		return false;

	const char *modifier = walk->at;
	size_t length = strspn(modifier, "hlqjzZtL");
	unsigned size = !length ? sizeof(int) : *modifier != 'h' ? WORD : length == 1 ? 2 : 1;
	char letter = modifier[length];
	struct value *value;

	walk->at += length + !!letter;
	if (!letter || letter == '%' || letter == 'm')
		return letter;
	if (strchr("eEfFgGaA", letter))
		return (!length || (length == 1 && *modifier == 'l')) && walk->reals < MAX_REALS &&
		       walk->slots[FIRST_REAL + walk->reals].reason != decoder_absent &&
		       take(walk, FIRST_REAL + walk->reals++);
	if (letter == 's' && !length)
		return take_string(walk, precision);
	if (strchr("sSpn", letter))
		return take_word(walk, VALUE_POINTER, WORD);
	if (letter == 'c' && !length)
		return take_word(walk, VALUE_CHAR, 1);
	if (strchr("di", letter))
		return take_word(walk, VALUE_SIGNED, size);
	if (!strchr("ouxXbBcC", letter) || !(value = take_word(walk, VALUE_UNSIGNED, size)))
		return false;
	value->is_hex = value->kind == VALUE_UNSIGNED && strchr("xX", letter);
	return true;
}

static const char *decode_arguments(const struct fetched *fetched, const struct decoder *decoder,
				    struct arena *arena, struct value *out)
{
	struct value format = { 0 };
	const char *reason = decode_value(fetched, &decoder->parts.items[FORMAT], arena, &format);

	if (reason || format.kind != VALUE_STRING)
		return "its format cannot be read";

	struct format_walk walk = { fetched, decoder->parts.items, arena, format.text.bytes,
				    .values = arena_alloc(arena, (MAX_WORDS + MAX_REALS) *
									 sizeof(struct value)) };
	bool has_all = true;

	while (has_all && (walk.at = strchr(walk.at, '%'))) {
		walk.at++;
		has_all = read_conversion(&walk);
	}
	*out = (struct value){ .kind = VALUE_ARRAY,
			       .is_tuple = true,
			       .is_cut = format.is_cut || !has_all,
			       .parts = { walk.values, walk.count } };
	return walk.count || out->is_cut ? NULL : decoder_absent;
}

static struct decoder compile_slot(struct compiler *compiler, const struct variable *variable)
{
	struct lvalue value = lvalue_of(variable);
	bool is_real = variable->type->kind == TYPE_FLOAT;

	/* A double on the stack would take the place of a word. */
	if (is_real && !piece_is_float(variable->location.pieces))
		return decoder_missing(decoder_absent);
	if (is_real && !compiler->limits->reads_floats)
		return decoder_missing(IN_FLOAT_REGISTER);
	value.is_of_parameter = true;
	return compile_value(compiler, &value);
}

static struct decoder compile_arguments(struct value_walk *walk, const struct lvalue *value)
{
	decoder_vector slots = { 0 };

	for (size_t i = 0; i < SLOT_COUNT; i++)
		vector_push(&slots,
			    compile_slot(walk->compiler, &value->type->annotation->variables[i]));
	return (struct decoder){ DECODER_CUSTOM, .parts = compile_keep(walk->compiler, &slots),
				 .custom = { .decode = decode_arguments } };
}

/* Both conventions pass further arguments as they would parameters. */
static void place(const struct scope *scope, const char *type, size_t count, struct variable *out)
{
	AUTO(scope_free) struct scope longer = { 0 };

	vector_each(result, &scope->results)
		vector_push(&longer.results, *result);
	vector_each(parameter, &scope->variables)
		vector_push(&longer.variables, *parameter);
	for (size_t i = 0; i < count; i++)
		vector_push(&longer.variables, { .type = builtin_type(type) });
	scope_place(&longer, CONVENTION_C);
	for (size_t i = 0; i < count; i++)
		out[i] = longer.variables.items[scope->variables.count + i];
}

void c_format_declare(struct scope *scope, size_t format, struct arena *arena)
{
	static const struct type arguments = { TYPE_UNKNOWN, .name = "..." };
	struct variable *slots = arena_alloc(arena, SLOT_COUNT * sizeof(*slots));
	struct annotation annotation = { compile_arguments, .variables = slots };

	slots[FORMAT] = scope->variables.items[format];
	slots[FORMAT].type = builtin_type("str");
	place(scope, "u64", MAX_WORDS, &slots[FIRST_WORD]);
	place(scope, "f64", MAX_REALS, &slots[FIRST_REAL]);
	place(scope, "str", MAX_STRINGS, &slots[FIRST_STRING]);
	scope_add(scope, &scope->variables, "args",
		  annotation_apply(&annotation, &arguments, arena));
	scope->is_variadic = false;
}
