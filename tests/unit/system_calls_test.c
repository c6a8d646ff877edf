// SPDX-License-Identifier: GPL-2.0-or-later
/* The code that is searched is this program's own, and none of it is run. */
#include "code/system_calls.h"

#include <fcntl.h>
#include <sys/auxv.h>

#include "unit.h"

#ifdef __x86_64__
#define SET(number) "mov $" #number ", %eax\n"
#define SET_SPARE(number) "mov $" #number ", %ebx\n"
#define COPY_SPARE "mov %ebx, %eax\n"
#define LOAD "mov (%rdi), %eax\n"
#define BRANCH "jz "
#define CALL "syscall\n"
#define LOOKALIKE ".byte 0xb9\n lookalike: .byte 0x0f, 0x05, 0, 0\n"
#define BRANCH_TO_NOWHERE ".byte 0xe9, 0, 0, 0, 0x70\n"
#else
#define SET(number) "mov x8, " #number "\n"
#define SET_SPARE(number) "mov x19, " #number "\n"
#define COPY_SPARE "mov x8, x19\n"
#define LOAD "ldr x8, [x0]\n"
#define BRANCH "b.eq "
#define CALL "svc 0\n"
#define LOOKALIKE "lookalike: svc 1\n"
#define BRANCH_TO_NOWHERE ".inst 0x15ffffff\n"
#endif

#define FUNCTION(body) __asm__(".text\n.p2align 4\n.cfi_startproc\n" body "ret\n.cfi_endproc\n")

/* 700 is wanted. */
FUNCTION(SET(700) "wanted:" CALL SET(701) "unwanted:" CALL);
FUNCTION(SET(701) LOAD "loaded:" CALL);
FUNCTION("passed_in:" CALL);
FUNCTION(SET(700) BRANCH "joined\n" SET(701) "joined:" CALL);
FUNCTION(SET_SPARE(701) "1:" COPY_SPARE "looped:" CALL BRANCH "1b\n");
FUNCTION(SET_SPARE(701) "1:" COPY_SPARE "changed_in_loop:" CALL SET_SPARE(700) BRANCH "1b\n");
FUNCTION(SET(700) LOOKALIKE);
/* A symbol with no size would reach up to the next. */
__asm__(".text\n.type sized, %function\nsized: ret\n.size sized, . - sized\n");

#define BETWEEN_FUNCTIONS(body) \
	FUNCTION("");           \
	__asm__(body);          \
	FUNCTION("")

BETWEEN_FUNCTIONS(SET(702) ".Lunnamed:" CALL "ret\n");
BETWEEN_FUNCTIONS(".rept 64\nnop\n.endr\n"
		  ".Lnumberless:" CALL "ret\n");
BETWEEN_FUNCTIONS(SET(703) ".Lunbounded:" CALL BRANCH_TO_NOWHERE);

#define NOPS ".rept 160\nnop\n.endr\n"
#define MERGING(label) NOPS SET(701) BRANCH label "\n" SET(702) label ":" CALL NOPS

FUNCTION(".Lbefore_merged:");
BETWEEN_FUNCTIONS(MERGING(".Lmerged"));
BETWEEN_FUNCTIONS(MERGING(".Lshared"));
BETWEEN_FUNCTIONS(NOPS SET(701) BRANCH "1f\n" SET(702) "1: nop\n.Lfallen_into:" CALL NOPS);
FUNCTION(".Lafter_shared:" SET(700) BRANCH ".Lshared\n" BRANCH ".Lfallen_into\n");

/* On arm64 the GOT cannot have a local label. */
#pragma GCC visibility push(hidden)
extern const char wanted[], unwanted[], loaded[], passed_in[], joined[], looped[],
	changed_in_loop[], lookalike[];
/* With a symbol these would have bounds. */
extern const char unnamed[] __asm__(".Lunnamed"), numberless[] __asm__(".Lnumberless");
extern const char unbounded[] __asm__(".Lunbounded");
extern const char before_merged[] __asm__(".Lbefore_merged");
extern const char after_shared[] __asm__(".Lafter_shared");
#pragma GCC visibility pop

static bool search(long number, const char *label, bool *is_complete)
{
	AUTO(binary_close) struct binary *binary = NULL;
	AUTO(vector_free) vaddr_vector found = { 0 };
	struct error err;
	bool is_found = false;

	assert_true(binary_open(open("/proc/self/exe", O_RDONLY), "self", &binary, &err));
	*is_complete = system_calls_find(binary, &number, 1, &found);
	vector_each(vaddr, &found)
		is_found |= *vaddr + getauxval(AT_ENTRY) - binary->entry_vaddr == (uint64_t)label;
	return is_found;
}

static bool finds(const char *label)
{
	bool is_complete, is_found = search(700, label, &is_complete);

	assert_true(is_complete);
	return is_found;
}

TEST(a_constant_number_decides)
{
	assert_true(finds(wanted));
	assert_false(finds(unwanted));
	assert_false(finds(looped));
}

TEST(a_number_that_is_not_known_may_be_wanted)
{
	assert_true(finds(loaded));
	assert_true(finds(passed_in));
}

TEST(every_path_to_a_call_counts)
{
	assert_true(finds(joined));
	assert_true(finds(changed_in_loop));
}

TEST(bytes_of_another_instruction_are_no_call)
{
	assert_false(finds(lookalike));
}

TEST(a_call_between_functions_is_found_if_all_around_it_is_code)
{
	bool is_complete;

	assert_true(search(702, unnamed, &is_complete));
	assert_true(is_complete);
	assert_false(search(702, numberless, &is_complete));
}

TEST(a_wanted_call_amid_what_may_be_data_leaves_the_search_incomplete)
{
	bool is_complete;

	assert_false(search(703, unbounded, &is_complete));
	assert_false(is_complete);
}

/* Taking their addresses would be another way in. */
TEST(a_label_is_ruled_out_unless_other_code_leads_there)
{
	AUTO(binary_close) struct binary *binary = NULL;
	AUTO(vector_free) vaddr_vector found = { 0 };
	const long number = 700;
	size_t count = 0;
	struct error err;

	assert_true(binary_open(open("/proc/self/exe", O_RDONLY), "self", &binary, &err));
	system_calls_find(binary, &number, 1, &found);
	vector_each(vaddr, &found) {
		uint64_t address = *vaddr + getauxval(AT_ENTRY) - binary->entry_vaddr;

		if (address > (uint64_t)before_merged && address < (uint64_t)after_shared)
			assert_int_equal(system_calls_rule_out(binary, &number, 1, *vaddr),
					 !count++);
	}
	assert_int_equal(count, 3);
}

RUN_TESTS(cmocka_unit_test(a_label_is_ruled_out_unless_other_code_leads_there),
	  cmocka_unit_test(a_constant_number_decides),
	  cmocka_unit_test(a_number_that_is_not_known_may_be_wanted),
	  cmocka_unit_test(every_path_to_a_call_counts),
	  cmocka_unit_test(bytes_of_another_instruction_are_no_call),
	  cmocka_unit_test(a_call_between_functions_is_found_if_all_around_it_is_code),
	  cmocka_unit_test(a_wanted_call_amid_what_may_be_data_leaves_the_search_incomplete))
