// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/uretprobe_check.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

#include "unit.h"

/* In a container the tests may be under a filter themselves. */
static enum system_call_fate unless_filtered(enum system_call_fate fate)
{
	return prctl(PR_GET_SECCOMP) ? SYSTEM_CALL_UNKNOWN : fate;
}

TEST(an_ordinary_system_call_is_filtered_and_only_in_the_child)
{
	assert_int_equal(uretprobe_check_system_call(SYS_getppid),
			 unless_filtered(SYSTEM_CALL_FILTERED));
	assert_true(syscall(SYS_getppid) >= 0);
}

TEST(an_unused_number_is_absent)
{
	assert_int_equal(uretprobe_check_system_call(400), unless_filtered(SYSTEM_CALL_ABSENT));
}

RUN_TESTS(cmocka_unit_test(an_ordinary_system_call_is_filtered_and_only_in_the_child),
	  cmocka_unit_test(an_unused_number_is_absent))
