// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/cxx_exceptions.h"

#include "values/builtin.h"
#include "values/cxx_rtti.h"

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
	vector_push(&compiler.shown, cxx_compile_type_name(&compiler, argument(1)));
	return compile_finish(&compiler);
}

struct fetch_plan cxx_exception_at_catch(struct request *request, struct binary *binary)
{
	struct compiler compiler = compiler_for(request);
	struct lvalue header = argument(0), class = cxx_word_at(&header, 0, "u64");
	struct lvalue first = cxx_word_at(&header, -TYPE_BEFORE_HEADER, "ptr");
	struct decoder selector = compile_number(&compiler, &class);
	struct decoder own = cxx_compile_type_name(&compiler, first);
	const struct choice classes[] = {
		{ GNU_CLASS, GNU_CLASS, own },
		{ LLVM_CLASS, LLVM_CLASS + 1, own },
		{ GNU_CLASS + 1, GNU_CLASS + 1,
		  cxx_compile_type_name(
			  &compiler,
			  cxx_word_at(&first, -HEADER_SIZE - TYPE_BEFORE_HEADER, "ptr")) },
	};

	(void)binary;
	vector_push(&compiler.shown,
		    compile_choice(&compiler, selector, classes, COUNT_OF(classes)));
	return compile_finish(&compiler);
}
