// SPDX-License-Identifier: GPL-2.0-or-later
/* Replays the inputs that once made a fuzz target fail. Most faults need SANITIZE=1 to show. */
#include <glob.h>

#include "../fuzz/fuzz.h"
#include "base/file.h"
#include "unit.h"

static void replay(fuzz_fn *target, const char *folder)
{
	AUTO(free) char *pattern = string_format("tests/fuzz/findings/%s/*", folder);
	glob_t paths;

	assert_int_equal(glob(pattern, 0, NULL, &paths), 0);
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		AUTO(close) int fd = file_open_regular(-1, paths.gl_pathv[i]);
		off_t size = lseek(fd, 0, SEEK_END);

		assert_true(size > 0);

		AUTO(free) uint8_t *bytes = memory_zeroed(size);

		print_message("%s\n", paths.gl_pathv[i]);
		assert_true(file_read_at(fd, bytes, size, 0));
		target(bytes, size);
	}
	globfree(&paths);
}

TEST(no_record_breaks_a_ring)
{
	replay(fuzz_ring, "ring");
}

TEST(no_declaration_breaks_the_parser_or_the_plan)
{
	replay(fuzz_proto, "proto");
}

RUN_TESTS(cmocka_unit_test(no_record_breaks_a_ring),
	  cmocka_unit_test(no_declaration_breaks_the_parser_or_the_plan))
