// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/seccomp_filter.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/seccomp.h>

#include "base/memory.h"
#include "unit.h"

#ifdef __x86_64__
#define OWN_ARCH AUDIT_ARCH_X86_64
#else
#define OWN_ARCH AUDIT_ARCH_AARCH64
#endif

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(verdict) BPF_STMT(BPF_RET | BPF_K, verdict)
#define ALLOW RETURN(SECCOMP_RET_ALLOW)
#define KILL RETURN(SECCOMP_RET_KILL_PROCESS)
#define KILL_UNLESS(test, value) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 1, 0), KILL

#define ALLOWS(call, ...)                              \
	seccomp_filter_allows(                         \
		(struct sock_filter[]){ __VA_ARGS__ }, \
		sizeof((struct sock_filter[]){ __VA_ARGS__ }) / sizeof(struct sock_filter), call)

/* Its second argument is known. */
static const struct filtered_call seven[] = { { 7, 2, .args = { 0, 0x500000123 } } };

TEST(the_processor_and_the_number_decide)
{
	assert_true(ALLOWS(seven, LOAD(arch), KILL_UNLESS(BPF_JEQ, OWN_ARCH), LOAD(nr),
			   KILL_UNLESS(BPF_JGE, 7), KILL_UNLESS(BPF_JSET, 4), ALLOW));
	assert_false(ALLOWS(seven, LOAD(nr), KILL_UNLESS(BPF_JGT, 7), ALLOW));
	assert_false(ALLOWS(seven, LOAD(arch), KILL_UNLESS(BPF_JEQ, AUDIT_ARCH_I386), ALLOW));
}

TEST(both_halves_of_a_known_argument_are_tested)
{
	assert_true(ALLOWS(
		seven, LOAD(args[1]), BPF_STMT(BPF_ALU | BPF_AND | BPF_K, 0xff),
		KILL_UNLESS(BPF_JEQ, 0x23), LOAD(args[1]), KILL_UNLESS(BPF_JEQ, 0x123),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1]) + 4),
		KILL_UNLESS(BPF_JEQ, 5), ALLOW));
}

TEST(what_is_not_known_must_be_allowed_either_way)
{
	assert_false(ALLOWS(seven, LOAD(args[0]), KILL_UNLESS(BPF_JEQ, 0), ALLOW));
	assert_false(ALLOWS(seven, LOAD(instruction_pointer), KILL_UNLESS(BPF_JGE, 1), ALLOW));
	assert_false(ALLOWS(seven, LOAD(args[0]), BPF_STMT(BPF_RET | BPF_A, 0)));
	assert_false(ALLOWS(seven, LOAD(args[0]), BPF_STMT(BPF_MISC | BPF_TAX, 0),
			    BPF_STMT(BPF_ALU | BPF_DIV | BPF_X, 0), ALLOW));
	assert_true(
		ALLOWS(seven, LOAD(args[0]), BPF_JUMP(BPF_JMP | BPF_JEQ, 0, 1, 0), ALLOW, ALLOW));
}

TEST(a_value_that_depends_on_the_path_is_not_known)
{
	assert_false(ALLOWS(seven, LOAD(nr), BPF_STMT(BPF_ST, 3), LOAD(args[0]),
			    BPF_JUMP(BPF_JMP | BPF_JEQ, 0, 1, 0), BPF_STMT(BPF_STX, 3),
			    BPF_STMT(BPF_LD | BPF_MEM, 3), KILL_UNLESS(BPF_JEQ, 7), ALLOW));
	assert_true(ALLOWS(seven, LOAD(nr), BPF_STMT(BPF_ST, 3), LOAD(args[0]),
			   BPF_JUMP(BPF_JMP | BPF_JEQ, 0, 1, 0), BPF_STMT(BPF_STX, 4),
			   BPF_STMT(BPF_LD | BPF_MEM, 3), KILL_UNLESS(BPF_JEQ, 7), ALLOW));
}

TEST(a_call_that_somebody_would_hear_of_is_not_allowed)
{
	const uint32_t verdicts[] = { SECCOMP_RET_LOG, SECCOMP_RET_TRACE, SECCOMP_RET_USER_NOTIF,
				      SECCOMP_RET_TRAP, SECCOMP_RET_KILL_THREAD };

	for (size_t i = 0; i < COUNT_OF(verdicts); i++)
		assert_false(ALLOWS(seven, RETURN(verdicts[i])));
}

TEST(an_error_serves_only_a_caller_that_takes_it_for_a_denial)
{
	const struct filtered_call coping = { .number = 7, .may_be_denied = true };

	assert_false(ALLOWS(seven, RETURN(SECCOMP_RET_ERRNO | EPERM)));
	assert_true(ALLOWS(&coping, RETURN(SECCOMP_RET_ERRNO | EPERM)));
	assert_false(ALLOWS(&coping, RETURN(SECCOMP_RET_ERRNO | EFAULT)));
	assert_false(ALLOWS(&coping, RETURN(SECCOMP_RET_ERRNO)));
}

TEST(a_filter_that_runs_off_its_end_allows_nothing)
{
	assert_false(ALLOWS(seven, LOAD(nr)));
	assert_false(ALLOWS(seven, BPF_STMT(BPF_JMP | BPF_JA, UINT32_MAX), ALLOW));
}

RUN_TESTS(cmocka_unit_test(the_processor_and_the_number_decide),
	  cmocka_unit_test(both_halves_of_a_known_argument_are_tested),
	  cmocka_unit_test(what_is_not_known_must_be_allowed_either_way),
	  cmocka_unit_test(a_value_that_depends_on_the_path_is_not_known),
	  cmocka_unit_test(a_call_that_somebody_would_hear_of_is_not_allowed),
	  cmocka_unit_test(an_error_serves_only_a_caller_that_takes_it_for_a_denial),
	  cmocka_unit_test(a_filter_that_runs_off_its_end_allows_nothing))
