// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/page_runs.h"

#include <sys/mman.h>

#include "unit.h"

enum {
	CODE = 16 << 20,
	FAR = 1 << 20,
	CODE_SIZE = 4 * FAR,
};

/* A jump by FAR + 4. */
#ifdef __x86_64__
static const uint8_t far_jump[] = { 0xe9, 0xff, 0xff, 0x0f, 0x00 };
#else
static const uint8_t far_jump[] = { 0x01, 0x00, 0x04, 0x14 };
#endif

/* The code begins with that jump, and each patch is of 8 bytes. Returns the count of runs. */
static size_t count_runs_within(size_t max_runs, const uint64_t offsets[2])
{
	struct segment segment = { { CODE, CODE + CODE_SIZE }, .is_code = true };
	AUTO(close) int fd = memfd_create("code", 0);
	struct binary binary = { .fd = fd, .segments = { &segment, 1, 0 } };
	struct patch patches[] = { { CODE + offsets[0], .size = 8 },
				   { CODE + offsets[1], .size = 8 } };
	AUTO(vector_free) page_run_vector runs = { 0 };

	assert_int_equal(write(fd, far_jump, sizeof(far_jump)), sizeof(far_jump));
	assert_int_equal(ftruncate(fd, CODE_SIZE), 0);
	if (!page_runs_find(&binary, &(patch_vector){ patches, 2, 0 }, max_runs, &runs))
		return 0;
	assert_true(range_has(runs.items->vaddrs, patches[0].vaddr));
	assert_true(range_has(vector_last(&runs)->vaddrs, patches[1].vaddr + 7));
	vector_each(run, &runs)
		assert_int_equal(run->file_offset, run->vaddrs.start - CODE);
	return runs.count;
}

static size_t count_runs(const uint64_t offsets[2])
{
	return count_runs_within(2, offsets);
}

TEST(near_runs_are_joined_only_if_there_are_too_many)
{
	const uint64_t near[] = { FAR, FAR + 2 * getpagesize() };

	assert_int_equal(count_runs_within(2, near), 2);
	assert_int_equal(count_runs_within(1, near), 1);
	assert_int_equal(count_runs_within(1, (uint64_t[]){ 64, FAR }), 2);
}

TEST(patches_on_neighbouring_pages_are_mapped_at_once)
{
	assert_int_equal(count_runs((uint64_t[]){ FAR - 64, FAR + 64 }), 1);
}

TEST(distant_patches_are_mapped_apart)
{
	assert_int_equal(count_runs((uint64_t[]){ 64, FAR }), 2);
	assert_int_equal(count_runs((uint64_t[]){ 0, FAR + 4 }), 2);
}

TEST(a_moved_branch_is_mapped_with_the_window_that_it_led_into)
{
	assert_int_equal(count_runs((uint64_t[]){ 0, FAR }), 1);
}

TEST(a_patch_outside_the_code_is_refused)
{
	assert_int_equal(count_runs((uint64_t[]){ 0, CODE_SIZE }), 0);
}

RUN_TESTS(cmocka_unit_test(near_runs_are_joined_only_if_there_are_too_many),
	  cmocka_unit_test(patches_on_neighbouring_pages_are_mapped_at_once),
	  cmocka_unit_test(distant_patches_are_mapped_apart),
	  cmocka_unit_test(a_moved_branch_is_mapped_with_the_window_that_it_led_into),
	  cmocka_unit_test(a_patch_outside_the_code_is_refused))
