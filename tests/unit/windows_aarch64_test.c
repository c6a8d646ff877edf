// SPDX-License-Identifier: GPL-2.0-or-later
/* Each test patches a function of this program, and runs it. */
#include "patcher.h"
#include "unit.h"

#ifdef __aarch64__

FUNCTION(keeping, "mov x16, x0; mov x17, x1; cmp x0, x1; csel x0, x16, x17, gt; ret");

TEST(a_stub_keeps_the_scratch_registers_and_the_flags)
{
	PATCH(AT(keeping, 0), AT(keeping, 2), AT(keeping, 3), AT(keeping, 3), AT(keeping, 4));
	assert_int_equal(keeping(3, 8), 8);
	assert_hits("01234");
	assert_int_equal(keeping(9, 8), 9);
}

FUNCTION(addressing, "adr x0, 1f + 1; adrp x1, 1f; add x1, x1, :lo12:1f; sub x0, x0, x1; ret;"
		     "1: .quad 0");
FUNCTION(literals,
	 "mov x16, #1; ldr w0, 1f; ldrsw x1, 2f; ldr x2, 3f; ldr s0, 1f; ldr d1, 3f;"
	 "ldr q2, 3f; prfm pldl1keep, 3f; add x0, x0, x1; add x0, x0, x2; add x0, x0, x16;"
	 "fmov w1, s0; add x0, x0, x1; fmov x1, d1; add x0, x0, x1; mov x1, v2.d[1];"
	 "add x0, x0, x1; ret; 1: .word 20; 2: .word -3; 3: .quad 300, 4000");

TEST(displaced_instructions_keep_their_addresses)
{
	PATCH(AT(addressing, 0), AT(addressing, 1), AT(literals, 1), AT(literals, 2),
	      AT(literals, 3), AT(literals, 4), AT(literals, 5), AT(literals, 6), AT(literals, 7));
	assert_int_equal(addressing(0, 0), 1);
	assert_int_equal(literals(0, 0), 1 + 20 - 3 + 300 + 20 + 300 + 4000);
	assert_hits("012345678");
}

FUNCTION(branching,
	 "cbz x0, 1f; tbnz x0, #40, 2f; cmp x0, #5; b.lt 3f; b 4f;"
	 "1: mov x0, #1; ret; 2: mov x0, #2; ret; 3: mov x0, #3; ret; 4: mov x0, #4; ret");

TEST(displaced_branches_keep_their_conditions)
{
	PATCH(AT(branching, 0), AT(branching, 1), AT(branching, 3), AT(branching, 4));
	assert_int_equal(branching(0, 0), 1);
	assert_hits("0");
	assert_int_equal(branching(1l << 40, 0), 2);
	assert_hits("01");
	assert_int_equal(branching(4, 0), 3);
	assert_hits("012");
	assert_int_equal(branching(5, 0), 4);
	assert_hits("0123");
}

FUNCTION(return_address, "mov x0, x30; ret");
FUNCTION(calling,
	 "mov x9, x30; mov x10, x0; bl return_address; bl return_address; blr x10; ret x9");

TEST(a_call_keeps_its_return_address)
{
	uintptr_t first = instruction_at(calling, 2);

	PATCH(AT(calling, 2), AT(calling, 3), AT(calling, 4));
	assert_false(patcher_has_changed(first));
	assert_true(patcher_says("a call"));
	assert_int_equal(calling((long)return_address, 0), first + 12);
	assert_hits("012");
	PATCH({ first + 4, true });
	assert_non_null(strstr(patcher_refusal(0), "a call is in the way"));
}

FUNCTION(get_pid, "mov x8, #172; svc #0; ret");

TEST(a_system_call_stays_in_place)
{
	PATCH(AT(get_pid, 1), AT(get_pid, 2));
	assert_false(patcher_has_changed(instruction_at(get_pid, 0) + 4));
	assert_int_equal(get_pid(0, 0), getpid());
	assert_hits("01");
}

/* bti c; and paciasp with autiasp. */
FUNCTION(marked, "hint #34; 1: add x1, x1, #1; subs x0, x0, #1; b.ne 1b; mov x0, x1; ret");
FUNCTION(signing, "hint #25; add x0, x0, x1; hint #29; ret");

TEST(a_landing_pad_stays_and_is_not_hit_by_loops)
{
	PATCH(AT(marked, 0), AT(marked, 1), AT(signing, 0), AT(signing, 2), AT(signing, 3));
	assert_false(patcher_has_changed((uintptr_t)marked));
	assert_false(patcher_has_changed((uintptr_t)signing));
	assert_int_equal(marked(3, 0), 3);
	assert_hits("0111");
	assert_int_equal(signing(3, 4), 7);
	assert_hits("234");
}

FUNCTION(incrementing, "mov x2, x0; 1: ldxr x0, [x2]; add x0, x0, #1; stxr w3, x0, [x2];"
		       "cbnz w3, 1b; ret");

TEST(an_exclusive_sequence_runs_undisturbed)
{
	long number = 1;

	PATCH(AT(incrementing, 1), AT(incrementing, 2), AT(incrementing, 3));
	assert_non_null(strstr(patcher_refusal(1), "undisturbed"));
	assert_non_null(strstr(patcher_refusal(2), "undisturbed"));
	assert_false(patcher_has_changed(instruction_at(incrementing, 0) + 4));
	assert_int_equal(incrementing((long)&number, 0), 2);
	assert_int_equal(*patcher_hits(), '0');
}

TEST(stubs_that_are_out_of_reach_are_reported)
{
	PATCH(AT(keeping, 0));
	assert_true(patcher_reaches(64 << 20));
	assert_false(patcher_reaches(256 << 20));
}

RUN_TESTS(cmocka_unit_test(a_stub_keeps_the_scratch_registers_and_the_flags),
	  cmocka_unit_test(displaced_instructions_keep_their_addresses),
	  cmocka_unit_test(displaced_branches_keep_their_conditions),
	  cmocka_unit_test(a_call_keeps_its_return_address),
	  cmocka_unit_test(a_system_call_stays_in_place),
	  cmocka_unit_test(a_landing_pad_stays_and_is_not_hit_by_loops),
	  cmocka_unit_test(an_exclusive_sequence_runs_undisturbed),
	  cmocka_unit_test(stubs_that_are_out_of_reach_are_reported))

#else

int main(void)
{
	return 0;
}

#endif
