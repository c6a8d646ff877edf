// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/go_boxed.h"

#include "values/builtin.h"
#include "values/decode.h"

enum {
	ITAB_TYPE_AT = WORD,
	DATA_AT = WORD,
};

static struct fetch_spans compile_word(struct compiler *compiler, const struct lvalue *value,
				       uint64_t offset)
{
	struct fetch_spans spans = { 0 };

	compile_spans(&(struct value_walk){ .compiler = compiler }, value, offset, WORD, &spans);
	return spans;
}

static const struct decoder *compile_string(struct compiler *compiler, const struct lvalue *object,
					    size_t slot)
{
	struct lvalue first = lvalue_pointee(object, slot * GO_SLOT_SIZE, builtin_bytes());
	struct decoder text = { .length = compile_word(compiler, object,
						       slot * GO_SLOT_SIZE + WORD) };

	if (!text.length.count)
		return NULL;
	text = compile_text(&(struct value_walk){ .compiler = compiler }, &first, UINT64_MAX, text);
	return compile_copy(compiler, &text, sizeof(text));
}

static const struct go_boxed *compile_cause(struct compiler *compiler, struct lvalue object,
					    size_t slot, enum go_reach reach)
{
	object.offset += slot * GO_SLOT_SIZE;
	return go_boxed_compile(compiler, &object, true, reach);
}

/* The runtime makes an itab when a type is first asserted, so its type is fetched, not looked up.
 */
const struct go_boxed *go_boxed_compile(struct compiler *compiler, const struct lvalue *interface,
					bool has_methods, enum go_reach reach)
{
	struct lvalue itab = lvalue_pointee(interface, 0, builtin_untyped());
	struct lvalue object = lvalue_pointee(interface, DATA_AT, builtin_untyped());
	struct go_boxed *boxed = arena_alloc(compiler->arena, sizeof(*boxed));

	boxed->type = has_methods ? compile_word(compiler, &itab, ITAB_TYPE_AT)
				  : compile_word(compiler, interface, 0);
	if (reach >= GO_REACH_WORD)
		boxed->words[0] = compile_word(compiler, &object, 0);
	if (reach >= GO_REACH_STRING) {
		boxed->words[1] = compile_word(compiler, &object, WORD);
		boxed->strings[0] = compile_string(compiler, &object, 0);
	}
	if (reach >= GO_REACH_CAUSE) {
		boxed->words[2] = compile_word(compiler, &object, 2 * WORD);
		boxed->strings[1] = compile_string(compiler, &object, 1);
		boxed->causes[2] = compile_cause(compiler, object, 2, GO_REACH_STRING);
		boxed->causes[1] = compile_cause(compiler, object, 1, GO_REACH_WORD);
	}
	return boxed;
}

static bool decode_word(const struct fetched *fetched, struct fetch_spans spans, uint64_t *out)
{
	unsigned __int128 bits;

	if (!spans.count || decode_bits(fetched, spans, &bits))
		return false;
	*out = (uint64_t)bits;
	return true;
}

const struct go_descriptor *go_boxed_type(const struct fetched *fetched,
					  const struct go_boxed *boxed)
{
	uint64_t address;

	return decode_word(fetched, boxed->type, &address)
		       ? go_descriptor_at(fetched->binary, address - fetched->bias)
		       : NULL;
}

bool go_boxed_word(const struct fetched *fetched, const struct go_boxed *boxed, size_t index,
		   uint64_t *out)
{
	return decode_word(fetched, boxed->words[index], out);
}

bool go_boxed_string(const struct fetched *fetched, const struct go_boxed *boxed, size_t slot,
		     struct arena *arena, struct value *out)
{
	*out = (struct value){ 0 };
	return boxed->strings[slot] && !decode_value(fetched, boxed->strings[slot], arena, out);
}
