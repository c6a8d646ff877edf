// SPDX-License-Identifier: GPL-2.0-or-later
/* The parser of --proto. The compiler of this file says what the layouts and constants are. */
#include <stdalign.h>

#include "base/buffer.h"
#include "base/text.h"
#include "unit.h"
#include "values/c_declarations.h"
#include "values/c_function.h"

static struct arena arena;
static struct c_declarations *declarations;
static struct error err;

static bool parses(const char *text)
{
	c_declarations_free(declarations);
	arena_free(&arena);
	arena = (struct arena){ 0 };
	declarations = c_declarations_new(&arena);
	return c_declarations_parse(declarations, text, &err);
}

static void parse(const char *text)
{
	if (!parses(text))
		fail_msg("%s: %s", text, err.text);
}

static const struct type *type_of(const char *name)
{
	const struct type *type = NULL;

	if (!c_type_parse(name, 1, &(struct c_names){ .declared = declarations }, &arena, &type,
			  &err))
		fail_msg("%s: %s", name, err.text);
	return type;
}

static const struct c_function *parse_f(const char *text)
{
	parse(text);
	assert_non_null(c_declarations_function(declarations, "f"));
	return c_declarations_function(declarations, "f");
}

static void check_member(const char *name, const uint8_t *bytes, size_t size)
{
	struct member member;

	assert_true(type_member(type_of("T"), name, &member));

	size_t first = 8 * member.offset + member.bit_offset;
	size_t end = first + (member.bit_size ?: 8 * member.type->size);

	for (size_t bit = 0; bit < 8 * size; bit++)
		assert_int_equal(bytes[bit / 8] >> bit % 8 & 1, bit >= first && bit < end);
}

/* The text defines T, which has an integer `last`: all its bits are set to find where they are. */
#define CHECK_LAYOUT(...)                                              \
	do {                                                           \
		__VA_ARGS__;                                           \
		T value;                                               \
                                                                       \
		memset(&value, 0, sizeof(value));                      \
		value.last--;                                          \
		parse(#__VA_ARGS__);                                   \
		assert_int_equal(type_of("T")->size, sizeof(T));       \
		assert_int_equal(type_of("T")->alignment, alignof(T)); \
		check_member("last", (uint8_t *)&value, sizeof(T));    \
	} while (0)

/* clang-format off */
TEST(structs_are_laid_out_as_by_the_compiler)
{
	CHECK_LAYOUT(typedef struct { char a; long b; short last; } T);
	CHECK_LAYOUT(typedef struct { char a; long double b; float _Complex c; int last; } T);
	CHECK_LAYOUT(typedef struct { char a[3][5]; __int128 b; signed char last; } T);
	CHECK_LAYOUT(typedef struct { bool a; void (*b[2])(int); int (*c)[9]; size_t last; } T);
	CHECK_LAYOUT(typedef struct { char a; union { short b; struct { char c; int last; }; }; } T);
	CHECK_LAYOUT(typedef union { char a[9]; uint32_t last; } T);
	CHECK_LAYOUT(typedef struct { char a; struct {} b; short last; long rest[]; } T);
	CHECK_LAYOUT(typedef struct { char a; va_list b; struct timespec c; wchar_t last; } T);
	CHECK_LAYOUT(enum big { B = 1L << 32 }; typedef struct { char a; enum big b; int last; } T);
}

TEST(bit_fields_are_laid_out_as_by_the_compiler)
{
	CHECK_LAYOUT(typedef struct { unsigned a : 3, last : 7; } T);
	CHECK_LAYOUT(typedef struct { int a : 30; int last : 3; } T);
	CHECK_LAYOUT(typedef struct { char a; long last : 40; } T);
	CHECK_LAYOUT(typedef struct { short a : 9; unsigned char last : 8; } T);
	CHECK_LAYOUT(typedef struct { char a; int : 0; signed char last : 2; } T);
	CHECK_LAYOUT(typedef struct { char a; long : 5; signed char last : 2; } T);
	CHECK_LAYOUT(typedef union { int a : 3; long last : 33; } T);
	CHECK_LAYOUT(typedef struct __attribute__((packed)) { char a : 7; long last : 60; } T);
	CHECK_LAYOUT(typedef struct { char a; int : 0; short last; } __attribute__((packed)) T);
}

TEST(attributes_change_a_layout_as_for_the_compiler)
{
	CHECK_LAYOUT(typedef struct { char a; long last; } __attribute__((__packed__)) T);
	CHECK_LAYOUT(typedef struct { char a; long last __attribute__((packed)); short b; } T);
	CHECK_LAYOUT(typedef struct { char a; _Alignas(16) int last; } T);
	CHECK_LAYOUT(typedef struct { char a; _Alignas(long) short last; } T);
	CHECK_LAYOUT(typedef struct { short last; } __attribute__((aligned)) T);
	CHECK_LAYOUT(typedef struct { char a; int last; } __attribute__((packed, aligned(2))) T);
	CHECK_LAYOUT(typedef long L __attribute__((aligned(4))); typedef struct { int a; L last; } T);
	CHECK_LAYOUT(enum __attribute__((packed)) e { E = 300 };
		     typedef struct { char a; enum e b; signed char last; } T);
}
/* clang-format on */

#define CHECK_CONSTANT(expression)                                                    \
	do {                                                                          \
		parse("enum e { ONE = 1, TWO, IT = (long)(" #expression ") };");      \
		assert_int_equal(constant_of(type_of("enum e")), (long)(expression)); \
	} while (0)

static long constant_of(const struct type *type)
{
	uint64_t bits = type->enumerators[2].bits;

	return type->is_signed && type->size == sizeof(int) ? (int)bits : (long)bits;
}

TEST(constants_are_computed_as_by_the_compiler)
{
	enum {
		TWO = 2
	};

	CHECK_CONSTANT(1 + TWO * 3 - 010 / 3 % 2);
	CHECK_CONSTANT(-7 / 2 + -7 % 2);
	CHECK_CONSTANT((1u << 31 >> 4 | 0x0f) ^ (0b11 & ~1));
	CHECK_CONSTANT(0u - 1);
	CHECK_CONSTANT(0xffffffff + 1);
	CHECK_CONSTANT(4294967295 + 1);
	CHECK_CONSTANT(-1L >> 1);
	CHECK_CONSTANT((unsigned char)300 + (short)70000 + (_Bool)4);
	CHECK_CONSTANT('a' + '\n' + '\0' + '\x7f' + '\377' + '\'');
	CHECK_CONSTANT(sizeof(int[3]) + _Alignof(long) - sizeof(char *));
	CHECK_CONSTANT(TWO >= 2 && !(TWO != 2) ? TWO < 1 || TWO <= 2 : 9);
}

#define CHECK_INTEGER(type)                                                      \
	do {                                                                     \
		assert_int_equal(type_of(#type)->size, sizeof(type));            \
		assert_int_equal(type_of(#type)->is_signed, (type)-1 < (type)1); \
	} while (0)

TEST(keywords_come_in_any_order)
{
	parse("");
	CHECK_INTEGER(char);
	CHECK_INTEGER(char signed);
	CHECK_INTEGER(unsigned);
	CHECK_INTEGER(int short unsigned);
	CHECK_INTEGER(long const unsigned long int);
	CHECK_INTEGER(signed long);
	CHECK_INTEGER(unsigned __int128);
}

TEST(an_enum_may_name_its_integer_type)
{
	parse("enum a : uint8_t { A }; typedef enum : long { B } b; struct s { enum a : 2; }");
	assert_true(type_of("enum a")->size == 1 && !type_of("enum a")->is_signed);
	assert_true(type_of("b")->size == sizeof(long) && type_of("b")->is_signed);
}

TEST(a_declarator_is_read_from_its_name_outwards)
{
	const struct c_function *f =
		parse_f("void (*f(int (*rows)[4], char *argv[], int g(void), long, ...))(int)");

	assert_int_equal(f->result->target->kind, TYPE_FUNCTION);
	assert_int_equal(f->parameter_count, 4);
	assert_true(f->is_variadic);
	assert_string_equal(f->parameters[0].name, "rows");
	assert_int_equal(f->parameters[0].type->target->size, 4 * sizeof(int));
	assert_int_equal(f->parameters[1].type->target->target->kind, TYPE_CHAR);
	assert_int_equal(f->parameters[2].type->target->kind, TYPE_FUNCTION);
	assert_null(f->parameters[3].name);
}

TEST(a_struct_may_be_completed_later_or_never)
{
	const struct c_function *f =
		parse_f("typedef struct s s; void f(s *a, SSL *b); struct s { s *next; int n; }");

	assert_int_equal(f->parameters[0].type->target->count, 2);
	assert_true(f->parameters[1].type->target->is_incomplete);
}

TEST(a_type_whose_layout_is_hidden_is_unknown)
{
	parse("typedef int v __attribute__((vector_size(16))); struct s { v a; int b; };");
	assert_int_equal(type_of("v")->kind, TYPE_UNKNOWN);
	assert_int_equal(type_of("struct s")->kind, TYPE_UNKNOWN);
}

TEST(a_plain_header_needs_no_preprocessor)
{
	const struct c_function *f = parse_f("#ifndef GUARD\n"
					     "#define GUARD\n"
					     "#include <stdio.h>\n"
					     "#define N (2 * \\\n M) /* late */\n"
					     "#define M 3\n"
					     "#if defined(_WIN32)\n"
					     "#if X\n"
					     "#else\n"
					     "#endif\n"
					     "typedef int size_t;\n"
					     "#endif\n"
					     "static inline int g(void) {\n"
					     "#ifdef DEBUG\n"
					     "return '}';\n"
					     "#endif\n"
					     "}\n"
					     "#ifdef OPTION\n"
					     "int table[] = { 1, 2 }, other;\n"
					     "#endif\n"
					     "struct s { char a[N];\n"
					     "#if 0\n"
					     "it's not C\n"
					     "#else\n"
					     "char b;\n"
					     "#endif\n"
					     "};\n"
					     "size_t f(struct s); // done\n"
					     "#endif");

	assert_int_equal(f->parameters[0].type->size, 7);
	assert_int_equal(f->result->size, sizeof(size_t));
}

#define CPP " (run the text through cpp first)"
#define UNDECIDED(line) " cannot be decided inside a declaration at line " #line ", column 1" CPP

TEST(an_error_has_its_place)
{
	static const char *const cases[][2] = {
		{ "int f(int a b)", "expected ',' or ')' at column 13" },
		{ "f(int a)", "there is no type 'f' at column 1" },
		{ "int f(int a,)", "expected a type at column 13" },
		{ "int (int a)", "expected a name at column 12" },
		{ "int f(int a, int a)", "there is already a parameter 'a' at column 18" },
		{ "int f(int, void)", "a parameter cannot be void at column 12" },
		{ "long char f()", "these keywords make no type at column 1" },
		{ "int f()[2]", "a function cannot return an array or a function at column 6" },
		{ "int f(int); int f(long)",
		  "'f' conflicts with its earlier declaration at column 17" },
		{ "int f(int); int f(float)",
		  "'f' conflicts with its earlier declaration at column 17" },
		{ "int f(enum e a)", "there is no enum 'e' at column 12" },
		{ "int f(char b[n])", "there is no parameter or constant 'n' at column 14" },
		{ "int f(char b[n], float n)", "'n' is not an integer at column 14" },
		{ "int f(_Out_ int a)", "only a pointer can have this annotation at column 7" },
		{ "int f() __attribute__((ms_abi))", "ms_abi is not supported at column 24" },
		{ "struct s { struct s a; }", "the size of the member is not known at column 21" },
		{ "struct s { int a : 33; }", "the bit-field cannot have that width at column 16" },
		{ "struct s {}; union s *p", "'s' is no union at column 20" },
		{ "int a[-1]", "the number is negative at column 7" },
		{ "int a[1 / 0]", "the result is undefined at column 9" },
		{ "int a[1L << 39]", "the array is too large at column 6" },
		{ "int a; /* b", "the comment has no end at column 8" },
		{ "int f() {", "nothing closes the '{' at column 9" },
		{ "int a;\n\n  int 4", "expected a name at line 3, column 7" },
		{ "#define F(a) a\nF(int) f()",
		  "the macro 'F' has parameters at line 2, column 1" CPP },
		{ "#define N 1\n#define N 2\nint a[N]",
		  "the macro 'N' has several definitions at line 3, column 7" CPP },
		{ "struct s {\n#ifdef A\nint a;\n#endif\n}", "#ifdef" UNDECIDED(2) },
		{ "int f(int a\n#if B\n, int b\n#endif\n)", "#if" UNDECIDED(2) },
		{ "struct s {}\n#if P\n__attribute__((packed))\n#endif\n;", "#if" UNDECIDED(2) },
		{ "#if U\nunsigned\n#endif\nint f()", "#endif" UNDECIDED(3) },
		{ "struct s {\n#if 0\n#elif A\nint a;\n#endif\n}", "#elif" UNDECIDED(3) },
		{ "#include <a.h>\nA f()", "there is no type 'A' at line 2, column 1" CPP },
		{ "#pragma pack(1)",
		  "#pragma pack is not supported at column 1 (use __attribute__((packed)))" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		if (parses(cases[i][0]))
			fail_msg("this was accepted: %s", cases[i][0]);
		assert_string_equal(err.text, cases[i][1]);
	}
}

TEST(nesting_has_a_limit)
{
	static const char *const cases[][2] = {
		{ "int a[", "(" },	{ "int a[", "-" },
		{ "int a[", "1?1:" },	{ "", "struct {" },
		{ "int f(", "int g(" }, { "int a", "[1]" },
		{ "", "_Alignas(" },	{ "enum { A = ", "sizeof(enum { B = " },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO(buffer_free) struct buffer text = { 0 };

		buffer_text(&text, cases[i][0]);
		for (int level = 0; level < 20000; level++)
			buffer_text(&text, cases[i][1]);
		assert_false(parses(buffer_string(&text)));
		assert_true(text_starts(err.text, "it nests too deeply"));
	}
}

TEST(typeof_names_a_type_or_leaves_it_unknown)
{
	CHECK_LAYOUT(typedef struct {
		char a;
		__typeof__(short[3]) b;
		typeof(int *) c;
		int last;
	} T);
	CHECK_LAYOUT(typedef struct {
		char a;
		_Atomic long b;
		_Atomic(short) c;
		_Static_assert(1, "");
		int last;
	} T);
	assert_int_equal(parse_f("long g(int, int); extern __typeof(g) f")->parameter_count, 2);
	assert_int_equal(parse_f("typedef typeof(nullptr) N; N f()")->result->kind, TYPE_POINTER);

	const struct c_function *f = parse_f(
		"int g(); struct s { char a[3]; };"
		"void f(char g, typeof(g), typeof(g + 1), unsigned _BitInt(7), _Atomic struct s)");

	assert_int_equal(f->parameter_count, 5);
	for (size_t i = 1; i < f->parameter_count; i++)
		assert_int_equal(f->parameters[i].type->kind, TYPE_UNKNOWN);
}

TEST(the_attributes_and_keywords_of_c23_are_read)
{
	assert_int_equal(
		parse_f("[[nodiscard(\"why\"), gnu::format(printf, 1, 2)]] int f [[a::b(1)]]"
			"(const char *s [[maybe_unused]], ...) [[]]")
			->format_number,
		1);
	parse("constexpr int n = 1; thread_local bool b; enum e : bool { E [[deprecated]] = true };"
	      "struct [[gnu::packed]] tight { char a; int b[E]; };"
	      "struct [[packed]] loose { char a; int b; } [[gnu::packed]];");
	assert_int_equal(type_of("enum e")->size, 1);
	assert_int_equal(type_of("struct tight")->size, 5);
	assert_int_equal(type_of("struct loose")->size, 8);
	parse("struct older { int thread_local, constexpr; int n; };"
	      "struct aligned { char a; alignas(__bf16) char b; };");
	assert_int_equal(type_of("struct older")->size, 12);
	assert_int_equal(type_of("struct aligned")->kind, TYPE_UNKNOWN);
	assert_false(parses("[[gnu::ms_abi]] int f(int)"));
	assert_false(parses("[[gnu::"));
}

RUN_TESTS(cmocka_unit_test(structs_are_laid_out_as_by_the_compiler),
	  cmocka_unit_test(bit_fields_are_laid_out_as_by_the_compiler),
	  cmocka_unit_test(attributes_change_a_layout_as_for_the_compiler),
	  cmocka_unit_test(constants_are_computed_as_by_the_compiler),
	  cmocka_unit_test(keywords_come_in_any_order),
	  cmocka_unit_test(an_enum_may_name_its_integer_type),
	  cmocka_unit_test(a_declarator_is_read_from_its_name_outwards),
	  cmocka_unit_test(a_struct_may_be_completed_later_or_never),
	  cmocka_unit_test(a_type_whose_layout_is_hidden_is_unknown),
	  cmocka_unit_test(typeof_names_a_type_or_leaves_it_unknown),
	  cmocka_unit_test(the_attributes_and_keywords_of_c23_are_read),
	  cmocka_unit_test(a_plain_header_needs_no_preprocessor),
	  cmocka_unit_test(an_error_has_its_place), cmocka_unit_test(nesting_has_a_limit))
