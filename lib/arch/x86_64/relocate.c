// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/relocate.h"

#include <Zydis/Zydis.h>

const struct jump_facts jump_facts = {
	.jump_size = 5,
	.hop_size = 2,
	.hop_reach = 128,
	.max_call_size = MAX_INSTRUCTION_SIZE,
	.max_moved_size = 30,
	.trap = 0xcc,
};

#define ADD(code, ...) \
	buffer_add(code, (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }))

static bool set_distance(struct assembly out, size_t field, size_t end, uint64_t target)
{
	int64_t distance = (int64_t)(target - (out.address + end));
	int32_t narrow = (int32_t)distance;

	memcpy(out.code->bytes + field, &narrow, sizeof(narrow));
	return narrow == distance;
}

bool arch_aim(struct assembly out, size_t end, uint64_t target)
{
	return set_distance(out, end - sizeof(int32_t), end, target);
}

void arch_add_jump(struct buffer *code)
{
	ADD(code, 0xe9, 0, 0, 0, 0);
}

/* The prefix names the code segment, which changes nothing. */
void arch_add_call(struct buffer *code, size_t size)
{
	buffer_repeat(code, 0x2e, size - jump_facts.jump_size);
	ADD(code, 0xe8, 0, 0, 0, 0);
}

void arch_add_hop(struct buffer *code, uint64_t from, uint64_t to)
{
	ADD(code, 0xeb, (uint8_t)(to - from - jump_facts.hop_size));
}

static void add_branch(struct buffer *out, const uint8_t *code, size_t length)
{
	size_t at = 0;

	while (code[at] != 0x0f && (code[at] & 0xf0) != 0x70 && (code[at] & 0xfc) != 0xe0)
		at++;
	if ((code[at] & 0xfc) != 0xe0) {
		ADD(out, 0x0f, 0x80 | (code[at + (code[at] == 0x0f)] & 15), 0, 0, 0, 0);
		return;
	}
	/* loop and jrcxz have no long form, and no opposite. */
	buffer_add(out, code, length - 1);
	ADD(out, 2, 0xeb, jump_facts.jump_size);
	arch_add_jump(out);
}

bool arch_relocate(struct assembly out, const uint8_t *code, uint64_t from,
		   const struct skimmed *instruction)
{
	size_t start = out.code->length;

	(void)from;
	if (instruction->flow == FLOW_BRANCH)
		add_branch(out.code, code, instruction->length);
	else if (instruction->flow == FLOW_JUMP && !instruction->is_indirect)
		arch_add_jump(out.code);
	else
		buffer_add(out.code, code, instruction->length);
	return !instruction->field_offset || set_distance(out, start + instruction->field_offset,
							  out.code->length, instruction->address);
}

/* Turns an indirect call into the jump that does the same once the return address is pushed. */
static size_t encode_as_jump(const uint8_t *code, size_t length, uint8_t *out)
{
	ZydisDecoder decoder;
	ZydisDecodedInstruction info;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisEncoderRequest request;
	ZyanUSize size = MAX_INSTRUCTION_SIZE;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, length, &info, operands)) ||
	    !ZYAN_SUCCESS(ZydisEncoderDecodedInstructionToEncoderRequest(
		    &info, operands, info.operand_count_visible, &request)))
		return 0;

	ZydisEncoderOperand *target = &request.operands[0];

	if (target->reg.value == ZYDIS_REGISTER_RSP || target->mem.base == ZYDIS_REGISTER_ESP)
		return 0;
	if (target->mem.base == ZYDIS_REGISTER_RSP)
		target->mem.displacement += sizeof(uint64_t);
	request.mnemonic = ZYDIS_MNEMONIC_JMP;
	return ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, out, &size)) ? size : 0;
}

bool arch_can_finish_call(const uint8_t *code, const struct skimmed *call)
{
	uint8_t jump[MAX_INSTRUCTION_SIZE];

	return !call->is_indirect || encode_as_jump(code, call->length, jump);
}

void arch_begin_called_stub(struct buffer *code)
{
	ADD(code, 0x48, 0x8d, 0x64, 0x24, 0x08); /* lea 8(%rsp), %rsp */
}

/* The return address is pushed anew, since what was displaced may have moved the stack pointer. */
bool arch_finish_call(struct assembly out, const uint8_t *code, uint64_t from,
		      const struct skimmed *call)
{
	uint8_t jump[MAX_INSTRUCTION_SIZE];

	ADD(out.code, 0x50, 0x50, 0x48, 0x8d, 0x05, 0, 0, 0,
	    0); /* push; push; lea ...(%rip), %rax */
	if (!arch_aim(out, out.code->length, from + call->length))
		return false;
	ADD(out.code, 0x48, 0x89, 0x44, 0x24, 0x08, 0x58); /* mov %rax, 8(%rsp); pop %rax */
	if (!call->is_indirect) {
		arch_add_jump(out.code);
		return true;
	}
	buffer_add(out.code, jump, encode_as_jump(code, call->length, jump));
	return !call->field_offset || arch_aim(out, out.code->length, call->address);
}

void arch_format(struct buffer *out, const uint8_t *code, size_t size, uint64_t vaddr)
{
	ZydisDisassembledInstruction instruction;

	if (ZYAN_SUCCESS(ZydisDisassembleATT(ZYDIS_MACHINE_MODE_LONG_64, vaddr, code, size,
					     &instruction))) {
		buffer_text(out, instruction.text);
		return;
	}
	for (size_t i = 0; i < size; i++)
		buffer_format(out, "%02x", code[i]);
}
