// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/demangle.h"
#include "match/package_path.h"
#include "pattern/parameter_list.h"
#include "pattern/pattern.h"
#include "unit.h"

TEST(a_symbol_is_named_as_in_the_source)
{
	static const char *const cases[][2] = {
		{ "parse.constprop.0.isra.0", "parse" },
		{ "a.colder", "a.colder" },
		{ "_ZN3app6Parser4nextEi.part.0", "app::Parser::next" },
		{ "_Z4nameB5cxx11v", "name" },
		{ "_Z3maxIiET_S0_S0_", "max<int>" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
		{ "_Znonsense", "_Znonsense" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO(buffer_free) struct buffer out = { 0 };

		demangle(&out, cases[i][0], demangle_stem_length(cases[i][0]));
		assert_string_equal(buffer_string(&out), cases[i][1]);
	}
}

static void assert_left_mangled(struct buffer *raw)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	demangle(&out, buffer_string(raw), raw->length);
	assert_string_equal(buffer_string(&out), raw->bytes);
	raw->length = 0;
}

TEST(a_name_that_would_keep_the_demangler_busy_is_left_as_it_is)
{
	AUTO(buffer_free) struct buffer raw = { 0 };

	buffer_text(&raw, "_RNvC1a1fINvC1a1fFGzzzzzzzzzz_EuE");
	assert_left_mangled(&raw);

	buffer_text(&raw, "_Zcv");
	for (int i = 0; i < 60; i++)
		buffer_text(&raw, "T_I");
	assert_left_mangled(&raw);

	/* Each type in the pack has the one before it in it four times. */
	buffer_text(&raw, "_Z1fIDp1bI1aIiiE");
	for (const char *last = "23456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *last; last++)
		buffer_format(&raw, "S1_IS%c_S%c_S%c_S%c_E", *last, *last, *last, *last);
	buffer_text(&raw, "EEv");
	assert_left_mangled(&raw);
}

static unsigned rank_of(const char *text, const char *name)
{
	AUTO(patterns_free) pattern_vector patterns = { 0 };
	struct error err;

	assert_true(patterns_add(&patterns, text, &err));
	return pattern_rank(patterns.items, name);
}

TEST(a_pattern_is_a_name_a_glob_or_an_expression)
{
	assert_int_equal(rank_of("operator[]", "operator[]"), RANK_LITERAL);
	assert_int_equal(rank_of("main.(*T).Run", "main.(*T).Run"), RANK_LITERAL);
	assert_int_equal(rank_of("app::*", "app::Parser::next"), RANK_WILDCARD);
	assert_int_equal(rank_of("/^(get|set)_/", "set_x"), RANK_WILDCARD);
	assert_int_equal(rank_of("parse", "parser"), RANK_NONE);
}

static unsigned short_rank_of(const char *text, const char *name)
{
	AUTO(patterns_free) pattern_vector patterns = { 0 };
	struct error err;

	assert_true(patterns_add(&patterns, text, &err));
	return pattern_rank(patterns.items->abbreviated, name);
}

TEST(a_short_name_is_made_of_whole_components)
{
	assert_true(short_rank_of("operations.Copy", "github.com/a/b/fs/operations.Copy"));
	assert_true(short_rank_of("(*T).Run", "net/rpc.(*T).Run"));
	assert_true(short_rank_of("rpc.T.Run", "net/rpc.(*T[go.shape.[]int]).Run"));
	assert_true(short_rank_of("a::f", "a::(anonymous namespace)::f"));
	assert_true(short_rank_of("M<int,V<int>>::f", "a::M<int, V<int> >::f"));
	assert_true(short_rank_of("operator<<", "a::operator<< <int>"));
	assert_true(short_rank_of("T::operator->", "a::T<int>::operator->"));
	assert_true(short_rank_of("T::operator()", "a::T::operator()<int>"));
	assert_true(short_rank_of("operator[]", "a::T<int>::operator[]"));
	assert_true(short_rank_of("f::{lambda#2}::g", "a::f(int (*)()) const &::{lambda(T)#2}::g"));
	assert_true(short_rank_of("f<void (int)>::L::g", "f<void (int)>(char)::L::g"));
	assert_false(short_rank_of("f::g", "f(int::g"));
	assert_false(short_rank_of("operator<", "a::operator<< <int>"));
	assert_false(short_rank_of("string", "a::T::operator std::string"));
	assert_false(short_rank_of("T*", "a::f<b::T>"));
	assert_false(short_rank_of("ations.Copy", "fs/operations.Copy"));
	assert_false(short_rank_of("f", "a::f::{{closure}}"));
}

TEST(parameters_are_compared_by_type_and_not_by_spelling)
{
	assert_true(parameter_list_score("(const char *const *, unsigned)",
					 "(char const* const*, unsigned int)"));
	assert_true(parameter_list_score("(const int, struct T &)", "(int, a::T&)"));
	assert_false(parameter_list_score("(char *)", "(char const*)"));
	assert_false(parameter_list_score("(const V<char *> &)", "(V<char const*>&)"));
	assert_false(parameter_list_score("(long)", "(long long)"));
	assert_false(parameter_list_score("() const", "()"));
	assert_true(parameter_list_score("(a::T)", "(a::T)") >
		    parameter_list_score("(a::T)", "(b::T)"));
}

static bool is_own(const char *main_path, const char *runtime_path, const char *path)
{
	return package_path_is_own(&(struct package_roots){ main_path, runtime_path }, path);
}

TEST(a_package_is_foreign_unless_main_is_in_it)
{
#define REGISTRY "/root/.cargo/registry/src/index.crates.io-6f17d22bba15001f/"
#define MODULES "/root/go/pkg/mod/example.com/"
	assert_true(is_own("/app/src/main.rs", NULL, "/app/crates/core/src/lib.rs"));
	assert_false(is_own("/app/src/main.rs", NULL, REGISTRY "regex-1.9.0/src/lib.rs"));
	assert_false(is_own("/app/src/main.rs", NULL, "/rust/deps/hashbrown-0.15.2/src/map.rs"));
	assert_true(is_own(REGISTRY "rg-1.0.0/src/main.rs", NULL, REGISTRY "rg-1.0.0/lib/a.rs"));
	assert_false(
		is_own(REGISTRY "rg-1.0.0/src/main.rs", NULL, REGISTRY "log-0.4.0/src/lib.rs"));
	assert_true(is_own(MODULES "a@v1.0.0/cmd/main.go", NULL, MODULES "a@v1.0.0/fs/fs.go"));
	assert_false(is_own(MODULES "a@v1.0.0/cmd/main.go", NULL, MODULES "b@v1.0.0/b.go"));
	assert_true(is_own("/vendor/app/main.go", NULL, "/vendor/app/fs/fs.go"));
	assert_false(is_own("/vendor/app/main.go", NULL, "/vendor/app/vendor/a.org/b/b.go"));
	assert_true(is_own("app/cmd/main.go", "runtime/proc.go", "app/fs/fs.go"));
	assert_false(is_own("app/cmd/main.go", "runtime/proc.go", "net/http/server.go"));
	assert_false(
		is_own("/app/main.go", "/opt/go/src/runtime/proc.go", "/opt/go/src/fmt/print.go"));
}

TEST(a_rust_method_fits_the_path_of_its_owner)
{
	assert_int_equal(rank_of("a::T::f", "<a::T<fn() -> u8> as b::Tr<u8>>::f"), RANK_PATH);
	assert_int_equal(rank_of("a::T::f", "a::m::<impl b::Tr for &mut a::T>::f"), RANK_PATH);
	assert_int_equal(rank_of("b::*", "<[u8] as b::Tr>::f"), RANK_WILDCARD);
	assert_int_equal(rank_of("core::*", "<a::T as core::clone::Clone>::clone"), RANK_NONE);
	assert_int_equal(rank_of("a::*", "<core::cell::Cell<a::T>>::get"), RANK_NONE);
	assert_int_equal(rank_of("a::*", "<a::T"), RANK_NONE);
	assert_int_equal(rank_of("a::f", "a::f::<u8"), RANK_NONE);
}

TEST(only_a_c_function_loses_its_number)
{
	assert_int_equal(rank_of("add", "add.12"), RANK_LITERAL);
	assert_int_equal(rank_of("main.f.func1", "main.f.func1.1"), RANK_NONE);
}

TEST(a_version_and_a_file_are_split_off)
{
	AUTO(patterns_free) pattern_vector patterns = { 0 };
	struct error err;

	assert_true(patterns_add(&patterns, "memcpy@@GLIBC_2.2.5@/a@b/libc.so", &err));
	assert_string_equal(patterns.items[0].name, "memcpy");
	assert_string_equal(patterns.items[0].version, "GLIBC_2.2.5");
	assert_string_equal(patterns.items[0].file, "/a@b/libc.so");
}

TEST(a_bad_pattern_is_quoted_with_the_cause)
{
	pattern_vector patterns = { 0 };
	struct error err;

	assert_false(patterns_add(&patterns, "open@", &err));
	assert_string_equal(err.text, "bad pattern 'open@': no file follows @");
	assert_int_equal(patterns.count, 0);
}

RUN_TESTS(cmocka_unit_test(a_symbol_is_named_as_in_the_source),
	  cmocka_unit_test(a_name_that_would_keep_the_demangler_busy_is_left_as_it_is),
	  cmocka_unit_test(a_pattern_is_a_name_a_glob_or_an_expression),
	  cmocka_unit_test(a_short_name_is_made_of_whole_components),
	  cmocka_unit_test(parameters_are_compared_by_type_and_not_by_spelling),
	  cmocka_unit_test(a_package_is_foreign_unless_main_is_in_it),
	  cmocka_unit_test(a_rust_method_fits_the_path_of_its_owner),
	  cmocka_unit_test(only_a_c_function_loses_its_number),
	  cmocka_unit_test(a_version_and_a_file_are_split_off),
	  cmocka_unit_test(a_bad_pattern_is_quoted_with_the_cause))
