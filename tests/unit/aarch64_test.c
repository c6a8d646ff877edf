// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/convention.h"
#include "arch/stack.h"
#include "base/memory.h"
#include "unit.h"

#ifdef __aarch64__

/* The assembler makes the bytes, as data. */
#define CODE(text)                                                                   \
	({                                                                           \
		const uint8_t *code;                                                 \
		__asm__(".pushsection .rodata; .arch armv8.3-a; .balign 4\n9: " text \
			"\n.popsection; adrp %0, 9b; add %0, %0, :lo12:9b"           \
			: "=r"(code));                                               \
		code;                                                                \
	})

static struct instruction decoded(const uint8_t *code)
{
	struct instruction instruction;

	assert_true(arch_decode(code, 4, 0x1000, &instruction));
	return instruction;
}

TEST(an_instruction_is_priced_as_the_kernel_treats_it)
{
	const struct {
		const uint8_t *code;
		enum uprobe_cost cost;
	} cases[] = {
		{ CODE("ret"), UPROBE_EMULATED },
		{ CODE("blr x3"), UPROBE_EMULATED },
		{ CODE("tbz x1, #40, ."), UPROBE_EMULATED },
		{ CODE("adr x0, ."), UPROBE_EMULATED },
		{ CODE("stp x29, x30, [sp, #-16]!"), UPROBE_STEPPED },
		{ CODE("paciasp"), UPROBE_STEPPED },
		{ CODE("hint #34 // bti c"), UPROBE_STEPPED },
		{ CODE("ldar w0, [x1]"), UPROBE_STEPPED },
		{ CODE("autiasp"), UPROBE_REFUSED },
		{ CODE("retaa"), UPROBE_REFUSED },
		{ CODE("blraaz x1"), UPROBE_REFUSED },
		{ CODE("ldr x0, ."), UPROBE_REFUSED },
		{ CODE("ldaxr w0, [x1]"), UPROBE_REFUSED },
		{ CODE("stxp w4, x0, x1, [x2]"), UPROBE_REFUSED },
		{ CODE("svc #0"), UPROBE_REFUSED },
		{ CODE("msr fpcr, x0"), UPROBE_REFUSED },
		{ CODE("yield"), UPROBE_REFUSED },
		{ CODE(".word 0x54000010 // bc.eq"), UPROBE_REFUSED },
		{ CODE(".word 0x19010440 // cpyfp"), UPROBE_REFUSED },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_int_equal(decoded(cases[i].code).uprobe_cost, cases[i].cost);
}

#define IS_TAKEN(branch, value) arch_condition_holds(decoded(CODE(branch " .")).condition, value)

TEST(a_branch_is_judged_as_the_processor_would)
{
	const int64_t numbers[] = { INT64_MIN, -1, 0, 1, 1LL << 32, INT64_MAX };

	for (size_t i = 0; i < COUNT_OF(numbers) * COUNT_OF(numbers); i++) {
		int64_t a = numbers[i / COUNT_OF(numbers)], b = numbers[i % COUNT_OF(numbers)];
		uint64_t flags;

		__asm__("cmp %1, %2; mrs %0, nzcv" : "=r"(flags) : "r"(a), "r"(b) : "cc");
		assert_int_equal(IS_TAKEN("b.ne", flags), a != b);
		assert_int_equal(IS_TAKEN("b.lt", flags), a < b);
		assert_int_equal(IS_TAKEN("b.gt", flags), a > b);
		assert_int_equal(IS_TAKEN("b.ls", flags), (uint64_t)a <= (uint64_t)b);
		assert_int_equal(IS_TAKEN("b.hs", flags), (uint64_t)a >= (uint64_t)b);
		assert_int_equal(IS_TAKEN("cbz w0,", a), !(uint32_t)a);
		assert_int_equal(IS_TAKEN("cbnz x0,", a), a != 0);
		assert_int_equal(IS_TAKEN("tbnz x0, #63,", a), a < 0);
		assert_int_equal(IS_TAKEN("tbz w0, #0,", a), !(a & 1));
	}
}

TEST(a_plt_entry_gives_its_slot)
{
	const uint8_t *entry = CODE("hint #34; .word 0xb0000010 // adrp x16, the next page\n"
				    "ldr x17, [x16, #24]");

	assert_int_equal(arch_stub_slot(entry, 12, 0x1010), 0x2018);
	assert_int_equal(arch_stub_slot(CODE("br x17; nop"), 8, 0x1000), 0);
}

TEST(a_function_that_begins_by_loading_a_slot_is_no_plt_entry)
{
	const uint8_t *function = CODE(".word 0xb0000000 // adrp x0, the next page\n"
				       "ldr x0, [x0, #24]");

	assert_int_equal(arch_stub_slot(function, 8, 0x1010), 0);
}

TEST(a_signature_is_taken_off_a_return_address)
{
	const uint64_t plain = (uintptr_t)decoded;
	register uint64_t address __asm__("x30") = plain;

	__asm__("hint #25 // paciasp" : "+r"(address));
	assert_int_equal(arch_return_address(address), plain);
}

static struct passed made_of(enum leaf_class class, uint32_t size, uint32_t count)
{
	struct passed value = { .size = (uint64_t)size * count, .alignment = size };

	for (uint32_t i = 0; i < count; i++)
		value.leaves[value.leaf_count++] = (struct leaf){ class, i * size, size };
	return value;
}

static void assert_piece(struct piece piece, enum piece_kind kind, int reg, int64_t addend)
{
	assert_int_equal(piece.kind, kind);
	assert_int_equal(piece.path.reg, reg);
	assert_int_equal(piece.path.addend, addend);
}

TEST(arguments_go_where_the_standard_says)
{
	const int sp = arch.stack_register;
	struct passed result = made_of(LEAF_INTEGER, 8, 3), values[] = {
		made_of(LEAF_INTEGER, 4, 1),  made_of(LEAF_FLOAT, 8, 4),
		made_of(LEAF_INTEGER, 16, 1), made_of(LEAF_FLOAT, 8, 5),
		made_of(LEAF_INTEGER, 8, 2),  made_of(LEAF_INTEGER, 8, 2),
		made_of(LEAF_INTEGER, 1, 1),  made_of(LEAF_INTEGER, 16, 1),
	};

	assert_int_equal(convention_place(CONVENTION_C,
					  (struct passing){ values, COUNT_OF(values) },
					  (struct passing){ &result, 1 }),
			 COUNT_OF(values));
	assert_int_equal(result.location.pieces[0].kind, PIECE_MISSING);
	assert_piece(values[0].location.pieces[0], PIECE_VALUE, 0, 0);
	assert_piece(values[1].location.pieces[0], PIECE_VALUE, FLOAT_LOW, 0);
	assert_piece(values[2].location.pieces[0], PIECE_VALUE, 2, 0);
	assert_piece(values[3].location.pieces[0], PIECE_MEMORY, 4, 0);
	assert_piece(values[4].location.pieces[1], PIECE_VALUE, 6, 0);
	assert_piece(values[5].location.pieces[0], PIECE_MEMORY, sp, 0);
	assert_piece(values[6].location.pieces[0], PIECE_MEMORY, sp, 16);
	assert_piece(values[7].location.pieces[0], PIECE_MEMORY, sp, 32);
}

TEST(a_static_probes_operand_is_read_as_the_assembler_spells_it)
{
	assert_piece(convention_operand("w19").piece, PIECE_VALUE, 19, 0);
	assert_piece(convention_operand("[x1]").piece, PIECE_MEMORY, 1, 0);
	assert_piece(convention_operand("[sp, 28]").piece, PIECE_MEMORY, arch.stack_register, 28);
	assert_piece(convention_operand("[x29, #-4]").piece, PIECE_MEMORY, 29, -4);
	assert_piece(convention_operand("-7").piece, PIECE_CONSTANT, NO_REGISTER, -7);
	assert_piece(convention_operand("v3").piece, PIECE_VALUE, FLOAT_LOW + 3, 0);
	assert_int_equal(convention_operand("[x0, x1, lsl 3]").piece.kind, PIECE_MISSING);
	assert_piece(convention_operand("[x0, #:lo12:name+8]").piece, PIECE_MEMORY, NO_REGISTER, 8);
	assert_int_equal(convention_operand("[x0, #:lo12:.LANCHOR0]").piece.kind, PIECE_MISSING);
}

RUN_TESTS(cmocka_unit_test(an_instruction_is_priced_as_the_kernel_treats_it),
	  cmocka_unit_test(a_branch_is_judged_as_the_processor_would),
	  cmocka_unit_test(a_plt_entry_gives_its_slot),
	  cmocka_unit_test(a_function_that_begins_by_loading_a_slot_is_no_plt_entry),
	  cmocka_unit_test(a_signature_is_taken_off_a_return_address),
	  cmocka_unit_test(arguments_go_where_the_standard_says),
	  cmocka_unit_test(a_static_probes_operand_is_read_as_the_assembler_spells_it))

#else

int main(void)
{
	return 0;
}

#endif
