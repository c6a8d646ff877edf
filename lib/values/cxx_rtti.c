// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/cxx_rtti.h"

#include "base/text.h"
#include "binary/demangle.h"
#include "values/builtin.h"
#include "values/decode.h"

static const char *decode_type_name(const struct fetched *fetched, const struct decoder *decoder,
				    struct arena *arena, struct value *out)
{
	static const char prefix[] = "typeinfo name for ";
	AUTO(buffer_free) struct buffer name = { 0 };
	const char *reason = decode_value(fetched, decoder->parts.items, arena, out);

	if (reason || out->kind != VALUE_STRING || out->is_cut)
		return reason ?: "its name cannot be read";

	/* gcc marks the name of a type that has internal linkage. */
	AUTO(free) char *raw = string_format("_ZTS%s", out->text.bytes + (*out->text.bytes == '*'));

	demangle(&name, raw, strlen(raw));
	if (!text_starts(buffer_string(&name), prefix))
		return "its name is not valid";
	*out = value_of_text(VALUE_NAME, arena_copy(arena, name.bytes + strlen(prefix),
						    name.length - strlen(prefix)));
	return NULL;
}

struct lvalue cxx_word_at(const struct lvalue *address, int64_t offset, const char *type)
{
	struct lvalue word = lvalue_pointee(address, 0, builtin_type(type));

	path_add(&word.location.pieces[0].path, offset);
	return word;
}

/* A std::type_info has the address of its vtable, and then that of its mangled name. */
struct decoder cxx_compile_type_name(struct compiler *compiler, struct lvalue type_info)
{
	struct lvalue mangled = cxx_word_at(&type_info, WORD, "str");
	struct decoder text = compile_value(compiler, &mangled);

	return (struct decoder){ DECODER_CUSTOM,
				 .parts = { compile_copy(compiler, &text, sizeof(text)), 1 },
				 .custom = { .decode = decode_type_name } };
}

static const char *decode_dynamic_type(const struct fetched *fetched, const struct decoder *decoder,
				       struct arena *arena, struct value *out)
{
	struct value name = { 0 };
	const char *reason = decode_value(fetched, &decoder->parts.items[0], arena, out);

	if (reason || decode_value(fetched, &decoder->parts.items[1], arena, &name))
		return reason;

	struct value *address = arena_alloc(arena, sizeof(*address));

	*address = *out;
	address->name = name.text.bytes;
	*out = (struct value){ .kind = VALUE_VARIANT, .is_tuple = true, .parts = { address, 1 } };
	return NULL;
}

/* The type_info's address is just before the point of the vtable that an object refers to. */
struct decoder cxx_compile_dynamic_type(struct compiler *compiler, const struct lvalue *pointer,
					struct decoder address)
{
	struct lvalue vtable = cxx_word_at(pointer, 0, "ptr");
	const struct decoder parts[] = {
		address, cxx_compile_type_name(compiler, cxx_word_at(&vtable, -WORD, "ptr"))
	};

	return (struct decoder){ DECODER_CUSTOM,
				 .parts = { compile_copy(compiler, parts, sizeof(parts)),
					    COUNT_OF(parts) },
				 .custom = { .decode = decode_dynamic_type } };
}
