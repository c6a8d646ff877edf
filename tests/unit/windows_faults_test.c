// SPDX-License-Identifier: GPL-2.0-or-later
/* This program has a landing pad for a load, as if it were built with -fnon-call-exceptions. */
#include "patcher.h"
#include "unit.h"

#ifdef __x86_64__
#define LOAD "mov (%rdi), %rax"
#define SPILL "mov %rax, -8(%rsp); mov -8(%rsp), %rax"
#else
#define LOAD "ldr x0, [x0]"
#define SPILL "str x0, [sp, #-16]!; ldr x0, [sp], #16"
#endif

FUNCTION(catching,
	 ".cfi_startproc; .cfi_lsda 0x1b, .Lcatching; 0: " LOAD "; 1: ret; .cfi_endproc;"
	 ".pushsection .gcc_except_table, \"a\";"
	 ".Lcatching: .byte 0xff, 0xff, 1, 4; .uleb128 0, 1b - 0b, 1b - 0b, 0; .popsection");
FUNCTION(loading, LOAD "; " SPILL "; ret");

TEST(nothing_that_may_fault_is_displaced_in_the_whole_file)
{
	long number = 4;

	PATCH(AT(loading, 0), AT(loading, 1));
	assert_non_null(strstr(patcher_refusal(0), "may fault"));
	assert_false(patcher_has_changed((uintptr_t)loading));
	assert_int_equal(loading((long)&number, 0), 4);
	assert_string_equal(patcher_hits(), "1");
}

RUN_TESTS(cmocka_unit_test(nothing_that_may_fault_is_displaced_in_the_whole_file))
