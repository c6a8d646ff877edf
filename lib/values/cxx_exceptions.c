// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/cxx_exceptions.h"

#include "base/text.h"
#include "binary/demangle.h"
#include "values/builtin.h"
#include "values/compile.h"
#include "values/decode.h"

enum {
	MAX_MANGLED_TYPE = 255,
	/* A __cxa_exception ends in the unwinder's header, and the thrown object follows. */
	TYPE_BEFORE_HEADER = 80,
	HEADER_SIZE = 32,
};

/*
 * The header begins with one of these, "GNUCC++" or "CLNGC++". One more marks a dependent
 * exception, which std::rethrow_exception() makes. That of libstdc++ has the object in place of its
 * type.
 */
#define GNU_CLASS UINT64_C(0x474e5543432b2b00)
#define LLVM_CLASS UINT64_C(0x434c4e47432b2b00)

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

static struct lvalue word_at(const struct lvalue *address, int64_t offset, const char *type)
{
	struct lvalue word = lvalue_pointee(address, 0, builtin_type(type));

	path_add(&word.location.pieces[0].path, offset);
	return word;
}

/* A std::type_info has the address of its vtable, and then that of its mangled name. */
static struct decoder compile_type_name(struct compiler *compiler, struct lvalue type_info)
{
	struct lvalue mangled = word_at(&type_info, WORD, "str");
	struct decoder text = compile_value(compiler, &mangled);

	return (struct decoder){ DECODER_CUSTOM,
				 .parts = { compile_copy(compiler, &text, sizeof(text)), 1 },
				 .custom = { .decode = decode_type_name } };
}

static struct lvalue argument(unsigned index)
{
	return lvalue_of(&(struct variable){
		.type = builtin_type("ptr"),
		.location = location_of(convention_word(CONVENTION_C, index)) });
}

static struct compiler compiler_for(struct request *request)
{
	return (struct compiler){ .arena = &request->arena,
				  .limits = request->limits,
				  .string_limit = MAX_MANGLED_TYPE };
}

struct fetch_plan cxx_exception_at_throw(struct request *request, struct binary *binary)
{
	struct compiler compiler = compiler_for(request);

	(void)binary;
	vector_push(&compiler.shown, compile_type_name(&compiler, argument(1)));
	return compile_finish(&compiler);
}

struct fetch_plan cxx_exception_at_catch(struct request *request, struct binary *binary)
{
	struct compiler compiler = compiler_for(request);
	struct lvalue header = argument(0), class = word_at(&header, 0, "u64");
	struct lvalue first = word_at(&header, -TYPE_BEFORE_HEADER, "ptr");
	struct decoder selector = compile_number(&compiler, &class);
	struct decoder own = compile_type_name(&compiler, first);
	const struct choice classes[] = {
		{ GNU_CLASS, GNU_CLASS, own },
		{ LLVM_CLASS, LLVM_CLASS + 1, own },
		{ GNU_CLASS + 1, GNU_CLASS + 1,
		  compile_type_name(&compiler,
				    word_at(&first, -HEADER_SIZE - TYPE_BEFORE_HEADER, "ptr")) },
	};

	(void)binary;
	vector_push(&compiler.shown,
		    compile_choice(&compiler, selector, classes, COUNT_OF(classes)));
	return compile_finish(&compiler);
}
