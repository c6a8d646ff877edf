// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/aarch64/encoding.h"

#include <elf.h>
#include <sys/auxv.h>

const struct arch arch = {
	.name = "arm64",
	.elf_machine = EM_AARCH64,
	.stack_register = SP,
	.frame_register = FP,
	.link_register = LR,
	.flags_register = PSTATE,
	.pc_register = PC,
	.goroutine_register = X28,
	.result_register = X0,
	.call_push = 0,
	.argument_count = 8,
	.argument_registers = { 0, 1, 2, 3, 4, 5, 6, 7 },
	.first_float_number = 64,
	.float_count = 32,
	.instruction_size = INSTRUCTION_SIZE,
	.tears_words = true,
	.jump_slot = R_AARCH64_JUMP_SLOT,
	.global_data = R_AARCH64_GLOB_DAT,
	.indirect_relative = R_AARCH64_IRELATIVE,
	.tls_offset = R_AARCH64_TLS_TPREL,
	.tls_module = R_AARCH64_TLS_DTPMOD,
	.tls_descriptor = R_AARCH64_TLSDESC,
};

const char *arch_register_name(int reg)
{
	static const char *const names[] = {
		"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",	    "x7",  "x8",
		"x9",  "x10", "x11", "x12", "x13", "x14", "x15",    "x16", "x17",
		"x18", "x19", "x20", "x21", "x22", "x23", "x24",    "x25", "x26",
		"x27", "x28", "x29", "x30", "sp",  "pc",  "pstate",
	};

	return reg >= 0 && reg <= PSTATE ? names[reg] : NULL;
}

bool arch_checks_branch_targets(void)
{
	return getauxval(AT_HWCAP2) & HWCAP2_BTI;
}

/* A condition's code is one of these, plus the number of a test, of bits, or of a bit. */
enum {
	FLAGS_PASS = 0x100,
	LOW_BITS_ARE_ZERO = 0x200,
	BIT_IS_ZERO = 0x300,
	INVERTED = 0x400,
};

static bool flags_pass(unsigned test, uint32_t flags)
{
	bool negative = bit(flags, 31), zero = bit(flags, 30);
	bool carry = bit(flags, 29), overflow = bit(flags, 28);
	const bool tests[] = {
		zero,
		carry,
		negative,
		overflow,
		carry && !zero,
		negative == overflow,
		negative == overflow && !zero,
	};

	return tests[test];
}

bool arch_condition_holds(struct branch_condition condition, uint64_t value)
{
	unsigned number = condition.code & 0xff;
	bool is_inverted = !!(condition.code & INVERTED) != condition.is_negated;

	switch (condition.code & BIT_IS_ZERO) {
	case FLAGS_PASS:
		return flags_pass(number, value) != is_inverted;
	case LOW_BITS_ARE_ZERO:
		return !(value << (64 - number)) != is_inverted;
	case BIT_IS_ZERO:
		return !(value >> number & 1) != is_inverted;
	default:
		return true;
	}
}

static void set_branch(struct instruction *out, int64_t words, unsigned code, unsigned reg,
		       bool is_inverted)
{
	/* These test nothing: b.al, b.nv, and what tests the zero register. */
	bool is_fixed = reg == ZERO_OR_SP || code == FLAGS_PASS + 7;

	if (reg == ZERO_OR_SP && is_inverted)
		return;
	out->flow = is_fixed ? FLOW_JUMP : FLOW_BRANCH;
	out->target = out->vaddr + words * INSTRUCTION_SIZE;
	if (!is_fixed)
		out->condition = (struct branch_condition){ code | (is_inverted ? INVERTED : 0),
							    (int8_t)reg, false };
}

static void set_flow(uint32_t word, struct instruction *out)
{
	if (matches(word, 0x7c000000, 0x14000000)) {
		out->flow = bit(word, 31) ? FLOW_CALL : FLOW_JUMP;
		out->target = out->vaddr + signed_bits(word, 25, 0) * INSTRUCTION_SIZE;
	} else if (matches(word, 0xff000000, 0x54000000)) {
		set_branch(out, signed_bits(word, 23, 5), FLAGS_PASS + bits(word, 3, 1), PSTATE,
			   bit(word, 0));
	} else if (matches(word, 0x7e000000, 0x34000000)) {
		set_branch(out, signed_bits(word, 23, 5), LOW_BITS_ARE_ZERO + (32 << bit(word, 31)),
			   bits(word, 4, 0), bit(word, 24));
	} else if (matches(word, 0x7e000000, 0x36000000)) {
		set_branch(out, signed_bits(word, 18, 5),
			   BIT_IS_ZERO + 32 * bit(word, 31) + bits(word, 23, 19), bits(word, 4, 0),
			   bit(word, 24));
	} else if (matches(word, 0xfe000000, 0xd6000000)) {
		static const enum flow flows[] = { FLOW_JUMP, FLOW_CALL, FLOW_RETURN, FLOW_STOP };

		out->flow = bit(word, 23) ? FLOW_STOP : flows[bits(word, 22, 21)];
		out->is_indirect = out->flow == FLOW_JUMP || out->flow == FLOW_CALL;
	} else if (matches(word, 0xff000000, 0xd4000000)) {
		out->flow = FLOW_SYSTEM;
	} else if (!bits(word, 31, 16)) {
		out->flow = FLOW_STOP;
	}
}

/* The first row that fits decides. The kernel's side is in arch/arm64/kernel/probes. */
static const struct treatment {
	uint32_t mask, value;
	enum uprobe_cost cost;
	const char *refusal;
} treatments[] = {
	{ 0x1f000000, 0x10000000, UPROBE_EMULATED, NULL }, /* adr, adrp */
	{ 0x7c000000, 0x14000000, UPROBE_EMULATED, NULL }, /* b, bl */
	{ 0x7c000000, 0x34000000, UPROBE_EMULATED, NULL }, /* cbz, tbz */
	{ 0xff000010, 0x54000000, UPROBE_EMULATED, NULL }, /* b.cond */
	{ 0xffdffc1f, 0xd61f0000, UPROBE_EMULATED, NULL }, /* br, blr */
	{ 0xfffffc1f, 0xd65f0000, UPROBE_EMULATED, NULL }, /* ret */
	{ 0xffffffff, 0xd503201f, UPROBE_STEPPED, NULL },  /* nop */
	{ 0xffffffff, 0xd50320ff, UPROBE_STEPPED, NULL },  /* xpaclri */
	{ 0xffffff9f, 0xd503231f, UPROBE_STEPPED, NULL },  /* paciasp */
	{ 0xffffff3f, 0xd503241f, UPROBE_STEPPED, NULL },  /* bti */
	{ 0xfffff0ff, 0xd50330bf, UPROBE_STEPPED, NULL },  /* dmb */
	{ 0xffffffe0, 0xd53bd040, UPROBE_STEPPED, NULL },  /* mrs of the thread pointer */
	{ 0xffffff9f, 0xd503239f, UPROBE_REFUSED, "a check of a pointer's signature" },
	{ 0xfe000000, 0xd6000000, UPROBE_REFUSED, "a branch that checks a signature" },
	{ 0xff000000, 0xd4000000, UPROBE_REFUSED, "a trap or system call" },
	{ 0xffff0000, 0x00000000, UPROBE_REFUSED, "a trap or system call" },
	{ 0xffc00000, 0xd5000000, UPROBE_REFUSED, "a system instruction" },
	/* The kernel would step these out of line, and lose the jump. */
	{ 0x1c000000, 0x14000000, UPROBE_REFUSED, "a branch that the kernel does not know" },
	{ 0x3b000000, 0x18000000, UPROBE_REFUSED, "a load of a literal" },
	{ 0x3f800000, 0x08000000, UPROBE_REFUSED, "an exclusive load or store" },
	/* Their three parts must run in a row, which Linux 6.1 does not know. */
	{ 0x3b200c00, 0x19000400, UPROBE_REFUSED, "a memory copy instruction" },
	{ 0, 0, UPROBE_STEPPED, NULL },
};

enum {
	NEAREST_USE = 8
};

/* Hand-written code keeps tables among its instructions, takes their address, and loads from it. */
static bool is_loaded_through(int reg, const uint8_t *code, size_t size)
{
	for (size_t i = 1; i <= NEAREST_USE && (i + 1) * INSTRUCTION_SIZE <= size; i++) {
		struct operation next = operation_of(word_at(code + i * INSTRUCTION_SIZE), 0);

		if (next.kind == OPERATION_LOAD && next.base == reg)
			return true;
		if ((next.written & REGISTER_BIT(reg)) && !(next.read & REGISTER_BIT(reg)))
			break;
	}
	return false;
}

static void set_data(const uint8_t *code, size_t size, struct instruction *out)
{
	uint32_t word = word_at(code);
	bool is_adr = matches(word, 0x9f000000, 0x10000000);

	if (!is_adr && !matches(word, 0x3b000000, 0x18000000))
		return;

	struct operation operation = operation_of(word, 0);

	out->data_distance = (int32_t)operation.offset;
	if (!is_adr)
		out->data_size = operation.size;
	else if (operation.written && is_loaded_through(operation.data[0], code, size))
		out->data_size = UNKNOWN_DATA_SIZE;
}

bool arch_decode(const uint8_t *code, size_t size, uint64_t vaddr, struct instruction *out)
{
	if (size < INSTRUCTION_SIZE || vaddr % INSTRUCTION_SIZE)
		return false;

	uint32_t word = word_at(code);
	const struct treatment *treatment = treatments;

	while (!matches(word, treatment->mask, treatment->value))
		treatment++;
	*out = (struct instruction){
		.vaddr = vaddr,
		.length = INSTRUCTION_SIZE,
		.uprobe_cost = treatment->cost,
		.refusal = treatment->refusal,
		.is_nop = word == 0xd503201f || is_bti(word),
	};
	set_flow(word, out);
	set_data(code, size, out);
	if (matches(word, 0x3f800000, 0x08000000) && (bit(word, 31) || !bit(word, 21)))
		out->exclusive = bit(word, 22) ? EXCLUSIVE_LOAD : EXCLUSIVE_STORE;
	return true;
}
