// SPDX-License-Identifier: GPL-2.0-or-later
/* Debug files, made and put in place by the usual tools. */
#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/symbols.h"
#include "scene.h"
#include "unwind/symbolize.h"

static struct binary *load_in_root(const char *root, const char *path)
{
	struct binary *binary = scene_load(path);

	binary->root_fd = open(root, O_PATH | O_CLOEXEC);
	return binary;
}

/* 0 if it has no symbol. */
static uint64_t offset_of_outer(struct binary *binary)
{
	struct symbols all = symbols_all(binary);

	vector_each(symbol, &all) {
		if (text_equal(symbol->raw, "outer"))
			return binary_file_offset(binary, symbol->vaddr);
	}
	return 0;
}

static bool source_has(unsigned line, const char *text)
{
	AUTO(free) char *source = file_read("%s", getenv("FIXTURE"));
	char *rest = source, *found = "";

	while (line-- && rest)
		found = strsep(&rest, "\n");
	return strstr(found, text);
}

static void assert_described(struct binary *binary, uint64_t offset)
{
	struct backtrace place = symbolize(binary, offset);

	assert_int_equal(place.count, 2);
	assert_string_equal(place.frames[0]->function, "inner");
	assert_true(source_has(place.frames[0]->line, "inner_calls = VARIANT;"));
	assert_string_equal(place.frames[1]->function, "outer");
	assert_true(source_has(place.frames[1]->line, "inner();"));
	assert_string_equal(place.frames[1]->file, getenv("FIXTURE"));
	assert_string_equal(place.frames[1]->object, binary->path);
	assert_int_equal(place.frames[1]->file_offset, offset);
}

static void assert_warned(const char *text)
{
	assert_non_null(strstr(buffer_string(&scene.warnings), text));
	scene.warnings.length = 0;
}

TEST(a_debug_file_alone_names_the_same_offsets)
{
	static const char *const builds[] = {
		"build a",
		"build a -no-pie -gz",
		"build a -static",
		"build a -Wl,-z,noseparate-code",
		"build a -no-pie -DALIGNMENT=65536",
		"build a -fuse-ld=mold",
		"COMPILER=clang build a -fuse-ld=lld",
	};

	for (size_t i = 0; i < COUNT_OF(builds); i++) {
		AUTO(binary_close) struct binary *found = NULL;
		struct error err;

		scene_run(builds[i]);
		scene_run("put a.debug debug/$(by_id a)");

		struct binary *whole = scene_load("a");
		uint64_t offset = offset_of_outer(whole);

		assert_described(whole, offset);
		assert_true(symbolize_open(binary_build_id(whole), "/gone", &scene.reporter, &found,
					   &err));
		assert_described(found, offset);
		assert_described(scene_load("a.bare"), offset);
	}
	assert_int_equal(scene.warnings.length, 0);
}

TEST(a_saved_path_counts_only_if_it_is_the_same_build)
{
	AUTO(binary_close) struct binary *found = NULL;
	struct error err;

	scene_run("build a; build b -DVARIANT=2");

	struct binary *whole = scene_load("a");

	assert_false(symbolize_open(binary_build_id(whole), "b", NULL, &found, &err));
	assert_non_null(strstr(err.text, binary_build_id(whole) + 2));
	assert_false(symbolize_open("../../a", "a", NULL, &found, &err));
	assert_false(symbolize_open(NULL, "a", NULL, &found, &err));
	assert_true(symbolize_open(binary_build_id(whole), "a", NULL, &found, &err));
	assert_described(found, offset_of_outer(whole));
	assert_null(symbolize(found, UINT64_MAX).frames[0]->function);
}

TEST(a_file_of_another_build_is_refused_with_a_warning)
{
	scene_run("build a; build b -DVARIANT=2; put b.debug debug/$(by_id a)");
	assert_int_equal(offset_of_outer(scene_load("a.bare")), 0);
	assert_warned("is of another build");

	scene_run("build c -Wl,--build-id=none; objcopy --add-gnu-debuglink=c.debug c.bare");
	assert_int_not_equal(offset_of_outer(scene_load("c.bare")), 0);
	scene_run("build d -Wl,--build-id=none -O0; mv d.debug c.debug");
	assert_int_equal(offset_of_outer(scene_load("c.bare")), 0);
	assert_warned("is of another build");

	scene_run("rm -r debug; objcopy --add-gnu-debuglink=a.debug a.bare; echo >>a.debug");
	assert_int_equal(offset_of_outer(scene_load("a.bare")), 0);
	assert_warned("has the wrong checksum");
}

TEST(the_shared_file_of_dwz_is_found_and_checked)
{
	scene_run(
		"build a; build b -DVARIANT=2; dwz -m common -M /usr/lib/debug/.dwz/common a.debug b.debug;"
		"put a.debug debug/$(by_id a); put common debug/.dwz/common");

	uint64_t offset = offset_of_outer(scene_load("a"));

	assert_described(scene_load("a.bare"), offset);
	scene_run("mv b.debug debug/.dwz/common");

	struct backtrace place = symbolize(scene_load("a.bare"), offset);

	assert_int_equal(place.count, 1);
	assert_string_equal(place.frames[0]->function, "outer");
	assert_warned("its shared part /usr/lib/debug/.dwz/common is missing");

	scene_run("dwz -m nearby -r a b");
	assert_described(scene_load("a"), offset);
}

TEST(paths_in_a_container_stay_inside_it)
{
	scene_run("build a; objcopy --add-gnu-debuglink=a.debug a.bare; put a.bare root/bin/a;"
		  "ln -s \"$SCENE/a.debug\" root/bin/a.debug;"
		  "mkdir root/bin/.debug; ln -s ../../../a.debug root/bin/.debug/a.debug;"
		  "mkdir -p root/usr/lib/debug/bin; mkfifo root/usr/lib/debug/bin/a.debug");

	uint64_t offset = offset_of_outer(scene_load("a"));

	assert_described(scene_load("root/bin/a"), offset);
	assert_int_equal(offset_of_outer(load_in_root("root", "root/bin/a")), 0);

	scene_run("cp a.debug root/a.debug");
	assert_described(load_in_root("root", "root/bin/a"), offset);
	scene_run("put root/a.debug root/usr/lib/debug/$(by_id a)");
	assert_described(load_in_root("root", "root/bin/a"), offset);
	scene_run("mv root/usr/lib/debug debug");
	assert_described(load_in_root("root", "root/bin/a"), offset);
}

TEST(nothing_is_downloaded_while_offline_or_once_cancelled)
{
	AUTO(buffer_free) struct buffer advice = { 0 };

	scene_run("build a; put a.debug server/buildid/$(id_of a)/debuginfo");
	scene_set_path("DEBUGINFOD_URLS", "file://", "server");

	uint64_t offset = offset_of_outer(scene_load("a"));
	struct binary *binary = scene_load("a.bare");

	binary->is_offline = true;
	assert_int_equal(offset_of_outer(binary), 0);
	symbols_explain_missing(binary, &advice);
	assert_non_null(strstr(buffer_string(&advice), "download its symbols first"));
	assert_int_equal(scene.progress_calls, 0);

	scene.is_cancelled = true;
	offset_of_outer(scene_load("a.bare"));
	assert_int_not_equal(scene.progress_calls, 0);
	assert_int_equal(scene.warnings.length, 0);

	scene.is_cancelled = false;
	assert_described(scene_load("a.bare"), offset);
	scene_run("rm -r server");
	binary = scene_load("a.bare");
	binary->is_offline = true;
	assert_described(binary, offset);
}

TEST(only_a_file_without_symbols_from_anywhere_is_called_stripped)
{
	AUTO(buffer_free) struct buffer advice = { 0 };

	scene_run("build a");
	symbols_explain_missing(scene_load("a"), &advice);
	assert_int_equal(advice.length, 0);
	symbols_explain_missing(scene_load("a.bare"), &advice);
	assert_true(text_starts(buffer_string(&advice), ", which is stripped"));

	/* Doing as it says works. */
	AUTO(free)
	char *path =
		string_slice(strchr(advice.bytes, '/'), strcspn(strchr(advice.bytes, '/'), ")"));
	AUTO(free) char *command = string_format("put a.debug %s", path);

	scene_run(command);
	advice.length = 0;
	symbols_explain_missing(scene_load("a.bare"), &advice);
	assert_int_equal(advice.length, 0);
}

TEST(a_name_is_never_ruled_out_for_its_own_symbol)
{
	static const char *const pairs[][2] = {
		{ "_ZN3app6Parser5parseEv.isra.0", "app::Parser::parse" },
		{ "_ZN3app6ParserD2Ev", "app::Parser::~Parser" },
		{ "_ZNSaIcEC1Ev", "std::allocator<char>::allocator" },
		{ "_ZNSoD0Ev",
		  "std::basic_ostream<char, std::char_traits<char> >::~basic_ostream" },
		{ "_ZN1AcvSsEv", "A::operator std::string" },
		{ "_ZN1AixEi", "A::operator[]" },
		{ "_Znwm", "operator new" },
		{ "_Znwm", "_Znwm" },
		{ "parse.cold", "parse" },
	};

	for (size_t i = 0; i < COUNT_OF(pairs); i++) {
		struct symbol symbol = { .raw = pairs[i][0] };

		assert_true(symbol_may_be_named(&symbol, pairs[i][1]));
		assert_false(symbol_may_be_named(&symbol, "app::Parser::check"));
	}
}

TEST(debug_strings_without_an_end_are_refused_with_a_warning)
{
	scene_run("build a; for table in .debug_str .debug_line_str; do"
		  "  objcopy --dump-section $table=strings a; printf x >>strings;"
		  "  objcopy --update-section $table=strings a a$table; done");

	static const char *const paths[] = { "a.debug_str", "a.debug_line_str" };

	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		struct binary *binary = scene_load(paths[i]);

		assert_null(symbolize(binary, offset_of_outer(binary)).frames[0]->file);
		assert_warned("its last string has no end");
	}
}

RUN_TESTS(IN_SCENE(a_debug_file_alone_names_the_same_offsets),
	  IN_SCENE(a_saved_path_counts_only_if_it_is_the_same_build),
	  IN_SCENE(a_file_of_another_build_is_refused_with_a_warning),
	  IN_SCENE(the_shared_file_of_dwz_is_found_and_checked),
	  IN_SCENE(debug_strings_without_an_end_are_refused_with_a_warning),
	  IN_SCENE(paths_in_a_container_stay_inside_it),
	  IN_SCENE(nothing_is_downloaded_while_offline_or_once_cancelled),
	  IN_SCENE(only_a_file_without_symbols_from_anywhere_is_called_stripped),
	  cmocka_unit_test(a_name_is_never_ruled_out_for_its_own_symbol))
