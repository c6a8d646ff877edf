// SPDX-License-Identifier: GPL-2.0-or-later
/* Each test patches a function of this program, and runs it. */
#include "patcher.h"
#include "unit.h"

#ifdef __x86_64__

FUNCTION(sum, "push %rbx; mov %rdi, %rax; add %rsi, %rax; pop %rbx; ret");

TEST(hits_come_in_the_order_of_the_code_and_then_of_the_requests)
{
	PATCH(AT(sum, 0), AT(sum, 0), AT(sum, 2), AT(sum, 4));
	assert_int_equal(sum(2, 3), 5);
	assert_hits("0123");
}

TEST(what_is_left_of_a_window_traps)
{
	PATCH(AT(sum, 0));
	assert_int_equal(*(const uint8_t *)instruction_at(sum, 0), 0xe9);
	assert_memory_equal((const uint8_t *)instruction_at(sum, 0) + 5, "\xcc\xcc\x5b\xc3", 4);
}

FUNCTION(padded, "mov %edi, %eax; ret; nopl (%rax)");
FUNCTION(unpadded, "mov %edi, %eax; ret");

TEST(a_window_may_take_the_padding_after_a_return)
{
	PATCH(AT(padded, 0), AT(padded, 1));
	assert_int_equal(padded(7, 0), 7);
	assert_hits("01");
	PATCH(AT(unpadded, 0));
	assert_refused(0, "the next function is too near");
	assert_false(patcher_has_changed((uintptr_t)unpadded));
}

FUNCTION(live_padding, "mov %edi, %eax; ret; nop; nop; nop; nop; nop; mov $9, %eax; ret");
FUNCTION(enters_padding, "jmp live_padding + 3");

TEST(padding_that_is_jumped_to_is_not_taken)
{
	PATCH(AT(live_padding, 0));
	assert_int_equal(live_padding(7, 0), 7);
	assert_int_equal(enters_padding(0, 0), 9);
}

FUNCTION(hopping, "xor %eax, %eax; 1: add %rdi, %rax; dec %rsi; jnz 1b; ret; .fill 8, 1, 0x90");

TEST(a_short_jump_hops_to_padding)
{
	PATCH(AT(hopping, 0));
	assert_true(patcher_says("a hop"));
	assert_int_equal(hopping(5, 3), 15);
	assert_hits("0");
}

FUNCTION(looping, "push %rbx; 1: add %rdi, %rdi; dec %rsi; jnz 1b; mov %rdi, %rax; pop %rbx; ret");

TEST(a_branch_into_a_window_is_moved)
{
	PATCH(AT(looping, 0), AT(looping, 1));
	assert_false(patcher_says("a hop"));
	assert_int_equal(looping(1, 3), 8);
	assert_hits("0111");
}

FUNCTION(lone_return, "mov $1, %eax; test %rdi, %rdi; jz 1f; inc %rax; ret; hlt; 1: ret");

TEST(an_instruction_that_only_branches_reach_needs_no_room)
{
	PATCH(AT(lone_return, 6));
	assert_false(patcher_has_changed(instruction_at(lone_return, 6)));
	assert_int_equal(lone_return(1, 0), 2);
	assert_hits("");
	assert_int_equal(lone_return(0, 0), 1);
	assert_hits("0");
}

FUNCTION(shared, "xor %esi, %esi; lea (%rdi, %rsi), %rax; add $1000, %rax; add $1000, %rax; ret");
FUNCTION(enters_shared, "jmp shared + 2");

TEST(a_neighbour_is_displaced_to_make_room_for_a_hop)
{
	PATCH(AT(shared, 0));
	assert_true(patcher_says("a hop"));
	assert_int_equal(shared(1, 5), 2001);
	assert_hits("0");
	assert_int_equal(enters_shared(1, 5), 2006);
	assert_hits("");
}

FUNCTION(return_address, "mov (%rsp), %rax; ret");
FUNCTION(calling, "push %rbx; call return_address; pop %rbx; ret");
FUNCTION(calling_through_stack, "push %rdi; call *(%rsp); pop %rdi; ret");
FUNCTION(calling_twice, "call return_address; call return_address; ret");
FUNCTION(calling_late, "mov $1, %eax; call *%rdi; ret");

TEST(a_window_that_ends_in_a_call_keeps_the_return_address)
{
	uintptr_t after = instruction_at(calling, 2);

	PATCH(AT(calling, 0), AT(calling, 1));
	assert_true(patcher_says("6 bytes: a call"));
	assert_int_equal(instruction_at(calling, 1), after);
	assert_int_equal(calling(0, 0), after);
	assert_hits("01");
}

FUNCTION(calling_through_slot, "call *1f(%rip); ret;"
			       ".pushsection .data; 1: .quad return_address; .popsection");
FUNCTION(calling_above_stack, "push %rdi; push %rsi; call *8(%rsp); pop %rsi; pop %rdi; ret");

TEST(a_call_through_memory_finds_its_target_from_the_stub)
{
	PATCH(AT(calling_through_slot, 0), AT(calling_above_stack, 0));
	assert_int_equal(calling_through_slot(0, 0), instruction_at(calling_through_slot, 0) + 6);
	assert_int_equal(calling_above_stack((long)return_address, 0),
			 instruction_at(calling_above_stack, 0) + 6);
	assert_hits("01");
}

TEST(no_window_spans_a_return_address)
{
	PATCH(AT(calling_through_stack, 0));
	assert_refused(0, "a call is in the way");
}

TEST(no_call_overwrites_a_word_that_a_hit_reads)
{
	uintptr_t second = instruction_at(calling_twice, 1);

	PATCH({ second, true });
	assert_refused(0, "a call is in the way");
	PATCH({ second, false });
	assert_int_equal(calling_twice(0, 0), second + 5);
	assert_hits("0");
}

FUNCTION(skips_red_zone, "mov %rdi, -8(%rsp); jmp 1f; 1: add $-128, %rsp; call return_address;"
			 "sub $-128, %rsp; mov -8(%rsp), %rax; ret");
FUNCTION(enters_red_zone, "jmp skips_red_zone + 7");

TEST(no_call_overwrites_a_red_zone_that_is_in_use)
{
	PATCH(AT(skips_red_zone, 2));
	assert_false(patcher_says("a call"));
	assert_int_equal(skips_red_zone(77, 0), 77);
}

TEST(a_call_is_hit_from_the_window_before_it)
{
	uintptr_t call = instruction_at(calling_late, 1);

	PATCH({ call, true });
	assert_false(patcher_has_changed(call));
	assert_int_equal(calling_late((long)return_address, 0), call + 2);
	assert_hits("0");
}

FUNCTION(get_pid, "mov $39, %eax; syscall; add $0, %rax; add $0, %rax; ret");
FUNCTION(retrying, "mov $39, %eax; 1: syscall; mov %rax, %rdx; mov $39, %eax; dec %rdi; jnz 1b;"
		   "mov %rdx, %rax; ret");

TEST(a_system_call_stays_in_place)
{
	uintptr_t call = instruction_at(get_pid, 1);

	PATCH({ call, false }, { call + 2, false }, AT(retrying, 1));
	assert_false(patcher_has_changed(call));
	assert_int_equal(get_pid(0, 0), getpid());
	assert_hits("01");
	assert_int_equal(retrying(3, 0), getpid());
	assert_hits("222");
}

FUNCTION(marked, "endbr64; 1: add $1, %rsi; dec %rdi; jnz 1b; mov %rsi, %rax; ret");
FUNCTION(skips_marker, "jmp marked + 4");

TEST(endbr64_stays_and_is_hit_by_calls_that_skip_it_but_not_by_loops)
{
	PATCH(AT(marked, 0), AT(marked, 1));
	assert_false(patcher_has_changed(instruction_at(marked, 0) + 3));
	assert_int_equal(marked(3, 0), 3);
	assert_hits("0111");
	assert_int_equal(skips_marker(1, 0), 1);
	assert_hits("01");
}

FUNCTION(relative, "mov 1f(%rip), %rax; addq $5, 1f(%rip); lea 1f(%rip), %rdx; add (%rdx), %rax;"
		   "mov %rdi, %rcx; jrcxz 3f; 2: inc %rax; loop 2b; 3: ret;"
		   ".pushsection .data; 1: .quad 100; .popsection");

TEST(displaced_instructions_keep_their_addresses_and_targets)
{
	PATCH(AT(relative, 0), AT(relative, 1), AT(relative, 2), AT(relative, 5), AT(relative, 7));
	assert_int_equal(relative(0, 0), 205);
	assert_hits("0123");
	assert_int_equal(relative(2, 0), 217);
	assert_hits("012344");
}

FUNCTION(reads_itself, "mov 1f(%rip), %eax; 1: mov $1, %ecx; ret");
FUNCTION(skips_prefix, "test %rsi, %rsi; jz 1f + 1; 1: lock incq (%rdi); mov (%rdi), %rax; ret");
FUNCTION(has_table, "xor %esi, %esi; lea 1f(%rip), %rax; ret; 1: .fill 12, 1, 0x50");
FUNCTION(enters_has_table, "jmp has_table + 2");

TEST(data_and_overlapping_instructions_are_left_alone)
{
	PATCH(AT(reads_itself, 1), AT(skips_prefix, 2), AT(has_table, 0));
	assert_refused(0, "read as data");
	assert_false(patcher_has_changed(instruction_at(skips_prefix, 2) + 1));
	assert_memory_equal((const void *)has_table(0, 0), "PPPPPPPPPPPP", 12);
}

FUNCTION(before_data, "mov %edi, %eax; ret; .balign 4; .byte 0x90, 0x90, 0x50, 0x50");

TEST(data_that_begins_like_padding_is_left_alone)
{
	PATCH(AT(before_data, 0));
	assert_false(patcher_has_changed(instruction_at(before_data, 0) + 4));
}

FUNCTION(restartable,
	 "mov $1, %ecx; mov %rsi, 0x100(%rdi); 1: mov $1, %eax; mov $2, %eax; 2: mov $3, %eax;"
	 "ret; nopl 0x53053053(%rip); 3: jmp restartable;"
	 ".pushsection __rseq_cs, \"aw\"; .balign 32; .quad 0, 1b, 2b - 1b, 3b; .popsection");

TEST(a_restartable_sequence_and_its_signature_are_left_alone)
{
	uintptr_t signature = instruction_at(restartable, 7) - 4;

	PATCH(AT(restartable, 0), AT(restartable, 1), AT(restartable, 3), AT(restartable, 5));
	assert_string_equal(patcher_refusal(0), "");
	assert_false(patcher_has_changed(instruction_at(restartable, 1)));
	assert_refused(2, "restartable sequence");
	assert_string_equal(patcher_refusal(3), "");
	assert_false(patcher_has_changed(signature));
}

FUNCTION(Builtins_InterpreterEntryTrampoline, "mov $1, %eax; ret");
FUNCTION(returns_from_signal, "mov $15, %rax; syscall");
FUNCTION(cancellable, "mov (%rdi), %eax; test %eax, %eax; jnz 1f; mov %rdi, %r11; mov %rsi, %rax;"
		      "mov %rdx, %rdi; mov %rcx, %rsi; mov %r8, %rdx; mov %r9, %r10;"
		      "mov 8(%rsp), %r8; mov 16(%rsp), %r9; mov %r11, 8(%rsp); syscall; 1: ret");

TEST(code_that_is_known_by_its_place_or_its_bytes_is_left_alone)
{
	PATCH(AT(Builtins_InterpreterEntryTrampoline, 0), AT(returns_from_signal, 0),
	      AT(cancellable, 0), AT(cancellable, 12));
	assert_refused(0, "V8's builtins");
	for (size_t i = 1; i < 4; i++)
		assert_refused(i, "undisturbed");
}

FUNCTION(loading, "mov (%rdi), %rax; add %rsi, %rax; ret");

TEST(an_instruction_that_may_fault_is_displaced_where_nothing_handles_that)
{
	long number = 4;

	PATCH(AT(loading, 0));
	assert_int_equal(loading((long)&number, 1), 5);
	assert_hits("0");
}

TEST(an_address_outside_the_code_or_inside_an_instruction_is_refused)
{
	static char data;

	PATCH({ instruction_at(sum, 0) + 2, false }, { (uintptr_t)&data, false });
	assert_refused(0, "no instruction");
	assert_refused(1, "not in a section of code");
}

TEST(stubs_that_are_out_of_reach_are_reported)
{
	PATCH(AT(sum, 0));
	assert_true(patcher_reaches(1u << 30));
	assert_false(patcher_reaches(3ull << 30));
}

RUN_TESTS(cmocka_unit_test(hits_come_in_the_order_of_the_code_and_then_of_the_requests),
	  cmocka_unit_test(what_is_left_of_a_window_traps),
	  cmocka_unit_test(a_window_may_take_the_padding_after_a_return),
	  cmocka_unit_test(padding_that_is_jumped_to_is_not_taken),
	  cmocka_unit_test(a_short_jump_hops_to_padding),
	  cmocka_unit_test(a_branch_into_a_window_is_moved),
	  cmocka_unit_test(an_instruction_that_only_branches_reach_needs_no_room),
	  cmocka_unit_test(a_neighbour_is_displaced_to_make_room_for_a_hop),
	  cmocka_unit_test(a_window_that_ends_in_a_call_keeps_the_return_address),
	  cmocka_unit_test(a_call_through_memory_finds_its_target_from_the_stub),
	  cmocka_unit_test(no_window_spans_a_return_address),
	  cmocka_unit_test(no_call_overwrites_a_word_that_a_hit_reads),
	  cmocka_unit_test(no_call_overwrites_a_red_zone_that_is_in_use),
	  cmocka_unit_test(a_call_is_hit_from_the_window_before_it),
	  cmocka_unit_test(a_system_call_stays_in_place),
	  cmocka_unit_test(endbr64_stays_and_is_hit_by_calls_that_skip_it_but_not_by_loops),
	  cmocka_unit_test(displaced_instructions_keep_their_addresses_and_targets),
	  cmocka_unit_test(data_and_overlapping_instructions_are_left_alone),
	  cmocka_unit_test(data_that_begins_like_padding_is_left_alone),
	  cmocka_unit_test(a_restartable_sequence_and_its_signature_are_left_alone),
	  cmocka_unit_test(code_that_is_known_by_its_place_or_its_bytes_is_left_alone),
	  cmocka_unit_test(an_instruction_that_may_fault_is_displaced_where_nothing_handles_that),
	  cmocka_unit_test(an_address_outside_the_code_or_inside_an_instruction_is_refused),
	  cmocka_unit_test(stubs_that_are_out_of_reach_are_reported))

#else

int main(void)
{
	return 0;
}

#endif
