// SPDX-License-Identifier: GPL-2.0-or-later
#include <Zydis/Zydis.h>
#include <elf.h>
#include <string.h>

#include "arch/arch.h"
#include "arch/x86_64/forms.h"
#include "arch/x86_64/registers.h"

const struct arch arch = {
	.name = "x86-64",
	.elf_machine = EM_X86_64,
	.stack_register = SP,
	.frame_register = BP,
	.link_register = NO_REGISTER,
	.flags_register = FLAGS,
	.pc_register = IP,
	.goroutine_register = R14,
	.result_register = AX,
	.call_push = 8,
	.argument_count = 6,
	.argument_registers = { DI, SI, DX, CX, R8, R9 },
	.first_float_number = 17,
	.float_count = 16,
	.jump_slot = R_X86_64_JUMP_SLOT,
	.global_data = R_X86_64_GLOB_DAT,
	.indirect_relative = R_X86_64_IRELATIVE,
	.tls_offset = R_X86_64_TPOFF64,
	.tls_module = R_X86_64_DTPMOD64,
	.tls_descriptor = R_X86_64_TLSDESC,
};

const char *arch_register_name(int reg)
{
	static const char *const names[] = { "ax",  "dx",  "cx",  "bx",	 "si",	"di",
					     "bp",  "sp",  "r8",  "r9",	 "r10", "r11",
					     "r12", "r13", "r14", "r15", "ip",	"flags" };

	return reg >= 0 && reg <= FLAGS ? names[reg] : NULL;
}

bool arch_checks_branch_targets(void)
{
	return false;
}

/* A condition's code is this bit and the low four bits of the jcc opcode. */
enum {
	CONDITIONAL = 0x10
};

bool arch_condition_holds(struct branch_condition condition, uint64_t flags)
{
	if (!condition.code)
		return true;

	bool carry = flags & 0x1, parity = flags & 0x4, zero = flags & 0x40;
	bool sign = flags & 0x80, overflow = flags & 0x800;
	const bool tests[] = {
		overflow,
		carry,
		zero,
		carry || zero,
		sign,
		parity,
		sign != overflow,
		zero || sign != overflow,
	};

	return tests[condition.code >> 1 & 7] ^ (condition.code & 1) ^ condition.is_negated;
}

struct decoded {
	ZydisDecoder decoder;
	ZydisDecoderContext context;
	ZydisDecodedInstruction info;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode(const uint8_t *code, size_t size, struct decoded *out)
{
	ZydisDecoderInit(&out->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&out->decoder, &out->context, code, size,
							  &out->info));
}

static bool decode_fully(const uint8_t *code, size_t size, struct decoded *out)
{
	return decode(code, size, out) &&
	       ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&out->decoder, &out->context, &out->info,
						       out->operands, out->info.operand_count));
}

static bool has_prefix(const ZydisDecodedInstruction *info, const char *bytes)
{
	for (int i = 0; i < info->raw.prefix_count; i++) {
		if (strchr(bytes, info->raw.prefixes[i].value))
			return true;
	}
	return false;
}

static bool is_one_byte(const ZydisDecodedInstruction *info, uint8_t first, uint8_t last)
{
	return info->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && info->opcode >= first &&
	       info->opcode <= last;
}

static bool is_jcc(const ZydisDecodedInstruction *info)
{
	return is_one_byte(info, 0x70, 0x7f) ||
	       (info->opcode_map == ZYDIS_OPCODE_MAP_0F && (info->opcode & 0xf0) == 0x80);
}

static enum flow flow_of(const ZydisDecodedInstruction *info)
{
	switch (info->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return FLOW_CALL;
	case ZYDIS_MNEMONIC_JMP:
		return FLOW_JUMP;
	case ZYDIS_MNEMONIC_RET:
		return FLOW_RETURN;
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
		return FLOW_SYSTEM;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_IRETQ:
		return FLOW_STOP;
	default:
		return info->raw.imm[0].is_relative ? FLOW_BRANCH : FLOW_NEXT;
	}
}

static bool is_privileged(const ZydisDecodedInstruction *info)
{
	return (info->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) || is_one_byte(info, 0x6c, 0x6f) ||
	       is_one_byte(info, 0xe4, 0xe7) || is_one_byte(info, 0xec, 0xef) ||
	       is_one_byte(info, 0xfa, 0xfb) ||
	       (is_one_byte(info, 0x8e, 0x8e) && info->raw.modrm.reg == 2); /* mov to ss */
}

/* The kernel's arch/x86/kernel/uprobes.c decides these. */
static const char *refusal_of(const ZydisDecodedInstruction *info, enum flow flow)
{
	/* Linux 6.1 and 6.12 take some for nops or branches, and the program computes nonsense. */
	if (info->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		return "a VEX or EVEX instruction";
	if (has_prefix(info, "\xf0"))
		return "a locked instruction";
	if (has_prefix(info, "\x26\x2e\x36\x3e"))
		return "an instruction with a segment or notrack prefix";
	if (flow == FLOW_SYSTEM || flow == FLOW_STOP)
		return "a trap or system call";
	if (is_privileged(info))
		return "a privileged instruction";
	if (flow == FLOW_BRANCH && !is_jcc(info))
		return "a loop or transaction instruction";
	if (info->raw.imm[0].is_relative && has_prefix(info, "\x66"))
		return "a branch with an operand-size prefix";
	/* A step covers one round of a repeated string instruction, so the probe fires again. */
	if (info->meta.category == ZYDIS_CATEGORY_STRINGOP && has_prefix(info, "\xf2\xf3"))
		return "a repeated string instruction";
	/* The step's trap flag would be saved, and a later popf would raise SIGTRAP. */
	if (is_one_byte(info, 0x9c, 0x9d))
		return "an instruction that copies the flags";
	/* Taken for a nop, because its opcode is 0x90. */
	if (is_one_byte(info, 0x90, 0x90) && info->mnemonic == ZYDIS_MNEMONIC_XCHG)
		return "an exchange of rax and r8";
	/* Newer kernels replace a long nop with a call, which overwrites the red zone. */
	if (info->mnemonic == ZYDIS_MNEMONIC_NOP && info->length >= 5)
		return "a long nop";
	return NULL;
}

static bool is_emulated(const ZydisDecodedInstruction *info, const uint8_t *code)
{
	if (is_one_byte(info, 0x50, 0x57))
		return info->length == 1 || (info->length == 2 && code[0] == 0x41);
	return info->raw.imm[0].is_relative || is_one_byte(info, 0x90, 0x90);
}

/* It errs towards yes: the number 4 may stand for another register, or the register be only read.
 */
static bool may_change_stack(const struct encoding_layout *layout, uint8_t modrm)
{
	unsigned opcode = layout->opcode;

	if (!layout->modrm_offset)
		return (opcode >= 0x50 && opcode <= 0x6a) || opcode >= 0xc2 || (opcode & 7) == 4;
	return opcode == 0xff || (modrm & 0x38) == 0x20 || (modrm & 0xc7) == 0xc4;
}

static bool may_name_address(const uint8_t *code, const struct encoding_layout *layout)
{
	uint8_t modrm = layout_modrm(code, layout);

	return (layout->opcode & ~15u) == 0xb0 || (layout->opcode & ~1u) == 0xc6 ||
	       (modrm & 0xc7) == 5 ||
	       ((modrm & 0xc7) == 4 && (code[layout->modrm_offset + 1] & 7) == 5);
}

/* Gives what Zydis would. It leaves to Zydis the few of the table's forms that uprobes refuse. */
static bool decode_by_table(const uint8_t *code, uint64_t vaddr, struct instruction *out)
{
	struct encoding_layout layout;

	if (!lay_out_by_table(code, &layout))
		return false;

	unsigned opcode = layout.opcode;
	bool is_nop = opcode == 0x90 || opcode == ESCAPED + 0x1f;
	bool is_push = (opcode & ~7u) == 0x50 &&
		       (layout.length == 1 || (layout.length == 2 && code[0] == 0x41));

	if (opcode == 0xcc || (opcode == 0x90 && layout.rex) || (is_nop && layout.length >= 5))
		return false;
	*out = (struct instruction){
		.vaddr = vaddr,
		.length = layout.length,
		.flow = layout_flow(code, &layout),
		.uprobe_cost = is_push || is_relative(opcode) || opcode == 0x90 ? UPROBE_EMULATED
										: UPROBE_STEPPED,
		.is_nop = is_nop,
		.keeps_stack = !may_change_stack(&layout, layout_modrm(code, &layout)),
		.names_no_address = !may_name_address(code, &layout),
	};
	out->is_indirect = opcode == 0xff && out->flow != FLOW_NEXT;
	if (is_relative(opcode))
		out->target = layout_target(code, &layout, vaddr + layout.length);
	if (out->flow == FLOW_BRANCH)
		out->condition =
			(struct branch_condition){ CONDITIONAL | (opcode & 15), FLAGS, false };
	return true;
}

bool arch_decode(const uint8_t *code, size_t size, uint64_t vaddr, struct instruction *out)
{
	struct decoded decoded;
	const ZydisDecodedInstruction *info = &decoded.info;

	if (size >= MAX_INSTRUCTION_SIZE && decode_by_table(code, vaddr, out))
		return true;
	if (!decode(code, size, &decoded))
		return false;

	enum flow flow = flow_of(info);

	*out = (struct instruction){
		.vaddr = vaddr,
		.length = info->length,
		.flow = flow,
		.refusal = refusal_of(info, flow),
		.is_nop = info->mnemonic == ZYDIS_MNEMONIC_NOP ||
			  info->mnemonic == ZYDIS_MNEMONIC_ENDBR64,
	};
	if (out->refusal)
		out->uprobe_cost = UPROBE_REFUSED;
	else
		out->uprobe_cost = is_emulated(info, code) ? UPROBE_EMULATED : UPROBE_STEPPED;
	if (info->raw.imm[0].is_relative)
		out->target = vaddr + info->length + info->raw.imm[0].value.s;
	else
		out->is_indirect = flow == FLOW_CALL || flow == FLOW_JUMP;
	if (flow == FLOW_BRANCH)
		out->condition = (struct branch_condition){ CONDITIONAL | (info->opcode & 15),
							    FLAGS, false };
	return true;
}

static int register_number(ZydisRegister reg)
{
	static const int8_t numbers[] = { AX, CX, DX, BX, SP, BP, SI, DI };
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);

	if (ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_FLAGS)
		return FLAGS;
	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return NO_REGISTER;

	int index = (int)whole - ZYDIS_REGISTER_RAX;

	return index < 8 ? numbers[index] : index;
}

static struct operand operand_of(const ZydisDecodedOperand *operand, uint64_t next_vaddr)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return (struct operand){ .reg = register_number(operand->reg.value) };

	bool is_thread_local = operand->mem.segment == ZYDIS_REGISTER_FS ||
			       operand->mem.segment == ZYDIS_REGISTER_GS;
	uint64_t base = operand->mem.base == ZYDIS_REGISTER_RIP ? next_vaddr : 0;

	return (struct operand){
		.reg = register_number(operand->mem.base),
		.offset = (int64_t)(base + operand->mem.disp.value),
		.is_memory = operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN,
		.is_indexed = operand->mem.index != ZYDIS_REGISTER_NONE || is_thread_local,
	};
}

static bool stack_change_of(const struct decoded *decoded, int64_t *change)
{
	const ZydisDecodedOperand *to = &decoded->operands[0], *from = &decoded->operands[1];
	bool to_sp = to->type == ZYDIS_OPERAND_TYPE_REGISTER && to->reg.value == ZYDIS_REGISTER_RSP;

	switch (decoded->info.mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		*change = -decoded->info.operand_width / 8;
		return true;
	case ZYDIS_MNEMONIC_POP:
		*change = decoded->info.operand_width / 8;
		return !to_sp;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		if (!to_sp || from->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			return false;
		*change =
			from->imm.value.s * (decoded->info.mnemonic == ZYDIS_MNEMONIC_SUB ? -1 : 1);
		return true;
	default:
		return false;
	}
}

static void note_operand(const ZydisDecodedOperand *operand, uint64_t next_vaddr,
			 struct effects *out)
{
	bool is_written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && is_written) {
		int reg = register_number(operand->reg.value);

		out->written |= reg == NO_REGISTER ? 0 : REGISTER_BIT(reg);
		out->writes_floats |= operand->reg.value >= ZYDIS_REGISTER_XMM0 &&
				      operand->reg.value <= ZYDIS_REGISTER_ZMM31;
	}
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
		return;

	struct operand address = operand_of(operand, next_vaddr);

	out->reads_memory |= !!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ);
	out->writes_memory |= is_written;
	out->may_fault |= address.is_memory &&
			  (address.is_indexed ||
			   (address.reg != SP && operand->mem.base != ZYDIS_REGISTER_RIP));
	if (operand->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN) {
		out->has_address = true;
		out->address = address;
		out->memory_size = operand->size / 8;
	}
}

/* A move of a register or a constant into a register computes an address as lea does. */
static void note_copy(const struct decoded *decoded, struct effects *out)
{
	const ZydisDecodedOperand *from = &decoded->operands[1];

	if (decoded->info.mnemonic != ZYDIS_MNEMONIC_MOV || out->has_address)
		return;
	out->is_constant = from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	if (out->is_constant)
		out->address = (struct operand){ .reg = NO_REGISTER, .offset = from->imm.value.s };
	else
		out->address = operand_of(from, 0);
	out->has_address = true;
}

void arch_effects(const uint8_t *code, const struct instruction *instruction, struct effects *out)
{
	uint64_t next_vaddr = instruction->vaddr + instruction->length;
	struct decoded decoded;

	*out = (struct effects){ 0 };
	if (instruction->is_nop)
		return;
	if (!decode_fully(code, instruction->length, &decoded)) {
		*out = (struct effects){ .written = UINT64_MAX, .may_fault = true };
		return;
	}
	for (int i = 0; i < decoded.info.operand_count; i++)
		note_operand(&decoded.operands[i], next_vaddr, out);
	note_copy(&decoded, out);
	out->writes_floats |= decoded.info.mnemonic == ZYDIS_MNEMONIC_VZEROALL ||
			      (decoded.info.attributes & ZYDIS_ATTRIB_XMM_STATE_CW);
	if (stack_change_of(&decoded, &out->stack_change))
		out->written &= ~REGISTER_BIT(SP);
	if (instruction->is_indirect)
		out->target = operand_of(&decoded.operands[0], next_vaddr);
	out->may_fault |= decoded.info.mnemonic == ZYDIS_MNEMONIC_DIV ||
			  decoded.info.mnemonic == ZYDIS_MNEMONIC_IDIV;
}

static bool indexes_memory(const uint8_t *code, const struct instruction *run, size_t count)
{
	struct effects effects;

	for (size_t i = 0; i < count; i++) {
		arch_effects(code + (run[i].vaddr - run->vaddr), &run[i], &effects);
		if (effects.has_address && effects.address.is_memory && effects.address.is_indexed)
			return true;
	}
	return false;
}

/*
 * Position-independent code loads an offset from a table, and jumps to it plus the table's address.
 */
bool arch_is_switch(const uint8_t *code, const struct instruction *run, size_t count)
{
	const struct instruction *jump = &run[count - 1];
	struct decoded decoded;
	struct effects effects;

	if (!decode(code + (jump->vaddr - run->vaddr), jump->length, &decoded))
		return false;
	if (has_prefix(&decoded.info, "\x3e"))
		return true;
	arch_effects(code + (jump->vaddr - run->vaddr), jump, &effects);

	struct operand target = effects.target;

	for (size_t i = count - 1; !target.is_memory && target.reg != NO_REGISTER && i-- > 0;) {
		const uint8_t *bytes = code + (run[i].vaddr - run->vaddr);

		arch_effects(bytes, &run[i], &effects);
		if (effects.written & REGISTER_BIT(target.reg))
			return decode_fully(bytes, run[i].length, &decoded) &&
			       decoded.info.mnemonic == ZYDIS_MNEMONIC_ADD &&
			       decoded.operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
			       indexes_memory(code, run, i);
	}
	return false;
}

uint64_t arch_stub_slot(const uint8_t *code, size_t size, uint64_t vaddr)
{
	struct instruction step;
	struct effects effects;

	/* An endbr64 and, from mold, a load of the slot's index may come first. */
	for (size_t at = 0, i = 0; i < 3; at += step.length, i++) {
		if (!arch_decode(code + at, size - at, vaddr + at, &step))
			return 0;
		/* The padding at the end of one entry runs on into the next. */
		if (step.flow == FLOW_NEXT && vaddr % 16)
			return 0;
		if (step.flow == FLOW_NEXT)
			continue;
		arch_effects(code + at, &step, &effects);
		if (step.flow != FLOW_JUMP || !step.is_indirect || !effects.target.is_memory ||
		    effects.target.reg != NO_REGISTER || effects.target.is_indexed)
			return 0;
		return effects.target.offset;
	}
	return 0;
}
