// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/arch.h"
#include "arch/skim.h"
#include "base/memory.h"
#include "unit.h"

#ifdef __x86_64__

#define CODE(bytes) (const uint8_t *)(bytes), sizeof(bytes) - 1

TEST(an_instruction_is_priced_as_the_kernel_treats_it)
{
	static const struct {
		const uint8_t *code;
		size_t size;
		enum uprobe_cost cost;
	} cases[] = {
		{ CODE("\x55"), UPROBE_EMULATED },		  /* push %rbp */
		{ CODE("\x41\x57"), UPROBE_EMULATED },		  /* push %r15 */
		{ CODE("\x74\x02"), UPROBE_EMULATED },		  /* je */
		{ CODE("\xf3\x0f\x1e\xfa"), UPROBE_STEPPED },	  /* endbr64 */
		{ CODE("\xc3"), UPROBE_STEPPED },		  /* ret */
		{ CODE("\xf0\xff\x07"), UPROBE_REFUSED },	  /* lock incl (%rdi) */
		{ CODE("\xc5\xfe\x7f\x07"), UPROBE_REFUSED },	  /* vmovdqu %ymm0, (%rdi) */
		{ CODE("\x3e\xff\xe0"), UPROBE_REFUSED },	  /* notrack jmp *%rax */
		{ CODE("\xcc"), UPROBE_REFUSED },		  /* int3 */
		{ CODE("\xf3\xa4"), UPROBE_REFUSED },		  /* rep movsb */
		{ CODE("\x49\x90"), UPROBE_REFUSED },		  /* xchg %rax, %r8 */
		{ CODE("\x0f\x1f\x44\x00\x00"), UPROBE_REFUSED }, /* nopl */
	};
	struct instruction decoded;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_true(arch_decode(cases[i].code, cases[i].size, 0x1000, &decoded));
		assert_int_equal(decoded.length, cases[i].size);
		assert_int_equal(decoded.uprobe_cost, cases[i].cost);
	}
}

static bool is_taken(uint8_t opcode, uint64_t flags)
{
	struct instruction branch;

	assert_true(arch_decode((uint8_t[]){ opcode, 0 }, 2, 0, &branch));
	return arch_condition_holds(branch.condition, flags);
}

TEST(a_branch_is_judged_as_the_processor_would)
{
	const int64_t numbers[] = { INT64_MIN, -1, 0, 1, INT64_MAX };

	for (size_t i = 0; i < COUNT_OF(numbers) * COUNT_OF(numbers); i++) {
		int64_t a = numbers[i / COUNT_OF(numbers)], b = numbers[i % COUNT_OF(numbers)];
		uint64_t flags;

		__asm__("add $-128, %%rsp; cmp %2, %1; pushf; pop %0; sub $-128, %%rsp"
			: "=r"(flags)
			: "r"(a), "r"(b)
			: "cc");
		assert_int_equal(is_taken(0x74, flags), a == b);
		assert_int_equal(is_taken(0x7c, flags), a < b);
		assert_int_equal(is_taken(0x7f, flags), a > b);
		assert_int_equal(is_taken(0x76, flags), (uint64_t)a <= (uint64_t)b);
		assert_int_equal(is_taken(0x73, flags), (uint64_t)a >= (uint64_t)b);
	}
}

TEST(a_plt_entry_gives_its_slot)
{
	assert_int_equal(arch_stub_slot(CODE("\xf3\x0f\x1e\xfa\xff\x25\x10\x00\x00\x00"), 0x1000),
			 0x101a);
	assert_int_equal(arch_stub_slot(CODE("\xff\xe0"), 0x1000), 0);
}

static void assert_decoded_alike(const uint8_t *code, const struct instruction *whole)
{
	struct instruction quick;
	struct effects effects;

	assert_true(arch_decode(code, MAX_INSTRUCTION_SIZE, whole->vaddr, &quick));
	assert_int_equal(quick.length, whole->length);
	assert_int_equal(quick.target, whole->target);
	assert_int_equal(quick.flow, whole->flow);
	assert_int_equal(quick.condition.code, whole->condition.code);
	assert_int_equal(quick.uprobe_cost, whole->uprobe_cost);
	assert_ptr_equal(quick.refusal, whole->refusal);
	assert_int_equal(quick.is_indirect, whole->is_indirect);
	assert_int_equal(quick.is_nop, whole->is_nop);
	arch_effects(code, whole, &effects);
	if (quick.keeps_stack)
		assert_false(effects.stack_change ||
			     (effects.written & REGISTER_BIT(arch.stack_register)));
	if (quick.names_no_address)
		assert_false(effects.has_address && effects.address.reg == NO_REGISTER);
}

TEST(the_table_of_forms_agrees_with_zydis)
{
	uint64_t seed = 1;

	for (int i = 0; i < 1000000; i++) {
		static const uint8_t starts[] = { 0x66, 0x48, 0x41, 0x0f };
		uint8_t code[MAX_INSTRUCTION_SIZE];
		struct instruction whole;
		struct skimmed quick;

		for (size_t k = 0; k < sizeof(code); k++)
			code[k] = k < 3 && next_random(&seed) % 3 == 0
					  ? starts[next_random(&seed) % 4]
					  : next_random(&seed);

		/* With fewer bytes than the longest instruction has, only Zydis is asked. */
		bool is_valid = arch_decode(code, sizeof(code) - 1, 0x1000, &whole);

		assert_int_equal(arch_skim(code, sizeof(code), 0x1000, &quick) &&
					 quick.length < sizeof(code),
				 is_valid);
		if (!is_valid)
			continue;
		assert_int_equal(quick.length, whole.length);
		assert_int_equal(quick.target, whole.target);
		assert_true(quick.flow == whole.flow || quick.is_pinned);
		assert_decoded_alike(code, &whole);
	}
}

RUN_TESTS(cmocka_unit_test(an_instruction_is_priced_as_the_kernel_treats_it),
	  cmocka_unit_test(a_branch_is_judged_as_the_processor_would),
	  cmocka_unit_test(a_plt_entry_gives_its_slot),
	  cmocka_unit_test(the_table_of_forms_agrees_with_zydis))

#else

int main(void)
{
	return 0;
}

#endif
