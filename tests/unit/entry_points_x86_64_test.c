// SPDX-License-Identifier: GPL-2.0-or-later
/* What counts as a way into a window. Each test patches a function of this program, and runs it. */
#include "patcher.h"
#include "unit.h"

#ifdef __x86_64__

#define BLOCK(name, body) \
	".type " name ", @function; " name ": " body "; .size " name ", . - " name ";"

/* Each of these has one byte before an instruction that is entered in its own way. */
#define TAIL "lea 1(%rdi), %rax; add $1, %rax; ret"

FUNCTION(far_entered, "cld; " TAIL);
FUNCTION(enters_far, "jmp far_entered + 1");
long near_entered(long, long);
__asm__(".pushsection .text;" MOAT "; .type near_entered, @function; near_entered: cld; 1: " TAIL
	";"
	".type enters_near, @function; enters_near: jmp 1b;" MOAT "; .popsection");
FUNCTION(symbol_entered, "cld; .type inner, @function; inner: " TAIL);
FUNCTION(label_entered, "cld; " TAIL);
FUNCTION(takes_label, "lea label_entered + 1(%rip), %rax; jmp *%rax");
FUNCTION(word_entered, "cld; 1: " TAIL "; .pushsection .data; .balign 8; .quad 1b; .popsection");
FUNCTION(pad_entered,
	 ".cfi_startproc; .cfi_lsda 0x1b, .Lpad; 0: cld; 1: " TAIL "; 2: call far_entered; 3: hlt;"
	 ".cfi_endproc; .pushsection .gcc_except_table, \"a\";"
	 ".Lpad: .byte 0xff, 0xff, 1, 4; .uleb128 2b - 0b, 3b - 2b, 1b - 0b, 0; .popsection");

TEST(nothing_enters_a_window_but_at_its_first_byte)
{
	const void *const functions[] = { far_entered,	 near_entered, symbol_entered,
					  label_entered, word_entered, pad_entered };

	for (size_t i = 0; i < COUNT_OF(functions); i++) {
		PATCH(AT(functions[i], 0));
		assert_refused(0, "other code leads into it");
		PATCH(AT(functions[i], 1));
		assert_int_equal(((long (*)(long))functions[i])(1), 3);
		assert_hits("0");
	}
}

/* From its fourth byte on, `mov %rax, -0x18(%rbp); mov $..., %eax` reads as a call to 0xb8 further.
 */
#define LOOKALIKE "push %rbp; mov %rsp, %rbp; 7: mov %rax, -0x18(%rbp); mov $0, %eax; pop %rbp; ret"
#define AFTER_LOOKALIKE(name, before) \
	BLOCK(name "_source", before) ".org 7b + 8 + 0xb8 - 1, 0xf4;" BLOCK(name, "cld; " TAIL) MOAT

long seems_entered(long, long), also_entered(long, long), entered_inside(long, long);
__asm__(".pushsection .text;" AFTER_LOOKALIKE("seems_entered", LOOKALIKE) "; .popsection");

TEST(bytes_that_only_look_like_a_branch_enter_nothing)
{
	PATCH(AT(seems_entered, 0));
	assert_int_equal(seems_entered(1, 0), 3);
	assert_hits("0");
}

__asm__(".pushsection .text;" AFTER_LOOKALIKE("also_entered", LOOKALIKE) "; .popsection");
FUNCTION(enters_also, "jmp also_entered + 1");
__asm__(".pushsection .text;" AFTER_LOOKALIKE("entered_inside",
					      "jz 7f + 3;" LOOKALIKE) "; .popsection");
FUNCTION(prefix_entered, "cld; " TAIL);
FUNCTION(enters_with_prefix, ".byte 0xf2; jmp prefix_entered + 1");

TEST(a_real_branch_counts_beside_such_bytes_inside_an_instruction_or_after_a_prefix)
{
	PATCH(AT(also_entered, 0), AT(entered_inside, 0), AT(prefix_entered, 0));
	for (size_t i = 0; i < 3; i++)
		assert_refused(i, "other code leads into it");
}

/* The call never returns, and the byte after it puts the decoding out of step with the jump. */
#define HIDDEN_JUMP(name)                                                             \
	"test %rdi, %rdi; jns 3f; call abort@PLT; .byte 0; .L" name ": add $5, %rdi;" \
	"{disp32} jmp " name " + 1; .fill 8, 1, 0x90; 3: ret"

FUNCTION(entered_from_far, "cld; " TAIL);
FUNCTION(hides_from_far, HIDDEN_JUMP("entered_from_far"));
FUNCTION(enters_hidden, "jmp .Lentered_from_far");
FUNCTION(entered_by_label, "cld; " TAIL);
FUNCTION(hides_label,
	 "test %rsi, %rsi; jz 1f; lea .Lentered_by_label(%rip), %rax; jmp *%rax; 1:" HIDDEN_JUMP(
		 "entered_by_label"));
FUNCTION(entered_from_near, "cld; " TAIL);
__asm__(".pushsection .text;" MOAT ";" BLOCK("hides_from_near", HIDDEN_JUMP("entered_from_near"))
		BLOCK("enters_nearby", "jmp .Lentered_from_near") MOAT "; .popsection");

TEST(a_branch_that_data_hides_from_the_decoding_counts)
{
	PATCH(AT(entered_from_far, 0), AT(entered_by_label, 0), AT(entered_from_near, 0));
	for (size_t i = 0; i < 3; i++)
		assert_refused(i, "other code leads into it");
}

long in_blocks(long, long) __attribute__((visibility("hidden")));
__asm__(".pushsection .text;" MOAT
	";" BLOCK("in_blocks", "mov $1, %eax; test %rdi, %rdi; {disp32} jz 1f; {disp32} jmp 2f")
		BLOCK("in_blocks.__part.1", "1: ret")
			BLOCK("in_blocks.__part.2", "2: inc %rax; ret") MOAT "; .popsection");

TEST(branches_between_basic_block_sections_are_moved)
{
	PATCH(AT(in_blocks, 4));
	assert_int_equal(in_blocks(1, 0), 2);
	assert_hits("");
	assert_int_equal(in_blocks(0, 0), 1);
	assert_hits("0");
}

/* No symbol covers it, as in a stripped musl. */
long unnamed(long, long) __asm__(".Lunnamed") __attribute__((visibility("hidden")));
__asm__(".pushsection .text;" BLOCK(
	"before_unnamed", MOAT) ".Lunnamed: test %rdi, %rdi; jz 2f; mov $39, %eax; 1: syscall; ret;"
				"2: mov $110, %eax; {disp32} jmp 1b;" BLOCK("after_unnamed",
									    MOAT) ".popsection");

TEST(a_branch_to_a_system_call_in_unnamed_code_is_moved)
{
	PATCH(AT(unnamed, 3));
	assert_int_equal(unnamed(1, 0), getpid());
	assert_hits("0");
	assert_int_equal(unnamed(0, 0), getppid());
	assert_hits("0");
}

FUNCTION(switching, "xor %esi, %esi; lea 9f(%rip), %rdx; movslq (%rdx, %rdi, 4), %rax;"
		    "add %rdx, %rax; jmp *%rax;"
		    "0: inc %esi; 1: inc %esi; 2: inc %esi; mov %rsi, %rax; ret;"
		    ".pushsection .rodata; .balign 4;"
		    "9: .long 0b - 9b, 1b - 9b, 2b - 9b, switching_cold + 2 - 9b; .popsection");
FUNCTION(switching_cold, "inc %esi; lea 7(%rsi), %eax; ret");

TEST(a_jump_table_is_read_wherever_it_leads)
{
	PATCH(AT(switching, 0), AT(switching, 5), AT(switching, 6), AT(switching, 9),
	      AT(switching_cold, 0));
	assert_refused(4, "other code leads into it");
	assert_int_equal(switching(0, 0), 3);
	assert_hits("0123");
	assert_int_equal(switching(1, 0), 2);
	assert_hits("023");
	assert_int_equal(switching(2, 0), 1);
	assert_hits("03");
	assert_int_equal(switching(3, 0), 7);
}

#define DISPATCH(load)                                                             \
	"xor %esi, %esi; lea 9f(%rip), %rdx; " load "; add %rdx, %rax; jmp *%rax;" \
	"0: inc %esi; 1: inc %esi; 2: inc %esi; mov %rsi, %rax; ret; .pushsection .rodata; .balign 8;"

FUNCTION(wide_switch,
	 DISPATCH("mov (%rdx, %rdi, 8), %rax") "9: .quad 0b - 9b, 1b - 9b, 2b - 9b; .popsection");
FUNCTION(
	cut_switch,
	DISPATCH(
		"movslq (%rdx, %rdi, 4), %rax; lea 9f + 4(%rip), %rcx") "9: .long 0b - 9b, 1b - 9b, 2b - 9b; .popsection");

TEST(a_table_is_read_whole_if_its_entries_are_wide_or_code_points_into_it)
{
	PATCH(AT(wide_switch, 5), AT(cut_switch, 6));
	for (long skipped = 0; skipped < 3; skipped++) {
		assert_int_equal(wide_switch(skipped, 0), 3 - skipped);
		assert_int_equal(cut_switch(skipped, 0), 3 - skipped);
		assert_hits(skipped ? "" : "01");
	}
}

FUNCTION(computing, "push %rbx; push %r12; push %r13; xor %eax, %eax; lea 1f(%rip), %rdx;"
		    "lea (%rdx, %rdi, 2), %rdx; jmp *%rdx;"
		    "1: inc %eax; inc %eax; inc %eax; pop %r13; pop %r12; pop %rbx; ret");

TEST(a_computed_jump_may_lead_anywhere_within_the_frame)
{
	PATCH(AT(computing, 0), AT(computing, 7), AT(computing, 13));
	assert_refused(1, "could lead anywhere");
	for (long skipped = 0; skipped <= 3; skipped++) {
		assert_int_equal(computing(skipped, 0), 3 - skipped);
		assert_hits("02");
	}
}

FUNCTION(retpoline, "call 2f; 1: pause; lfence; jmp 1b; 2: mov %rdx, (%rsp); ret");
FUNCTION(hardened, "xor %eax, %eax; lea 1f(%rip), %rdx; lea (%rdx, %rdi, 2), %rdx; jmp retpoline;"
		   "1: inc %eax; inc %eax; inc %eax; ret");

TEST(a_retpoline_is_a_computed_jump_too)
{
	PATCH(AT(hardened, 4));
	assert_refused(0, "could lead anywhere");
	assert_int_equal(hardened(1, 0), 2);
}

FUNCTION(__morestack, "mov (%rsp), %rax; inc %rax; jmp *%rax");
FUNCTION(splitting, "push %rsi; test %rdi, %rdi; jnz 1f; call __morestack; ret;"
		    "1: mov $5, %eax; pop %rsi; ret");

TEST(the_body_that_morestack_calls_is_entered)
{
	PATCH(AT(splitting, 4));
	assert_refused(0, "other code leads into it");
}

RUN_TESTS(cmocka_unit_test(nothing_enters_a_window_but_at_its_first_byte),
	  cmocka_unit_test(bytes_that_only_look_like_a_branch_enter_nothing),
	  cmocka_unit_test(
		  a_real_branch_counts_beside_such_bytes_inside_an_instruction_or_after_a_prefix),
	  cmocka_unit_test(a_branch_that_data_hides_from_the_decoding_counts),
	  cmocka_unit_test(branches_between_basic_block_sections_are_moved),
	  cmocka_unit_test(a_branch_to_a_system_call_in_unnamed_code_is_moved),
	  cmocka_unit_test(a_jump_table_is_read_wherever_it_leads),
	  cmocka_unit_test(a_table_is_read_whole_if_its_entries_are_wide_or_code_points_into_it),
	  cmocka_unit_test(a_computed_jump_may_lead_anywhere_within_the_frame),
	  cmocka_unit_test(a_retpoline_is_a_computed_jump_too),
	  cmocka_unit_test(the_body_that_morestack_calls_is_entered))

#else

int main(void)
{
	return 0;
}

#endif
