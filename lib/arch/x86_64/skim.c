// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/skim.h"

#include <Zydis/Zydis.h>
#include <string.h>

#include "arch/x86_64/forms.h"
#include "base/unaligned.h"

enum {
	WIDEST_ACCESS = 64
};

static void note_rare(const ZydisDecodedInstruction *info, struct skimmed *out)
{
	switch (info->meta.category) {
	case ZYDIS_CATEGORY_SYSCALL:
	case ZYDIS_CATEGORY_INTERRUPT:
		out->flow = FLOW_SYSTEM;
		break;
	case ZYDIS_CATEGORY_STRINGOP:
		out->may_fault = true;
		break;
	case ZYDIS_CATEGORY_IO:
	case ZYDIS_CATEGORY_IOSTRINGOP:
		out->is_pinned = true;
		break;
	default:
		out->may_trap_on_float = info->meta.isa_ext != ZYDIS_ISA_EXT_BASE &&
					 info->meta.isa_ext != ZYDIS_ISA_EXT_LONGMODE;
	}
	switch (info->mnemonic) {
	case ZYDIS_MNEMONIC_ENDBR64:
		out->is_branch_marker = out->is_pinned = true;
		break;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_IRETQ:
		out->flow = FLOW_STOP;
		break;
	case ZYDIS_MNEMONIC_XLAT:
	case ZYDIS_MNEMONIC_MASKMOVQ:
	case ZYDIS_MNEMONIC_MASKMOVDQU:
	case ZYDIS_MNEMONIC_VMASKMOVDQU:
		out->may_fault = true;
		break;
	default:
		break;
	}
	/* Processors disagree on a branch with an operand-size prefix, unless REX.W overrides it.
	 */
	out->is_pinned |= (info->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) ||
			  info->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
			  (info->meta.branch_type && !info->raw.rex.W &&
			   (info->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE)) ||
			  (info->address_width != 64 && info->raw.modrm.offset &&
			   !info->raw.modrm.mod && info->raw.modrm.rm == 5);
	/* Whatever REX is folded into, the base may not be the stack pointer that it seems. */
	out->may_fault |= info->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
			  info->raw.modrm.offset && info->raw.modrm.mod != 3;
	out->may_fault |= !info->raw.modrm.offset && info->raw.disp.size;
}

static bool lay_out_by_zydis(const uint8_t *code, size_t size, struct encoding_layout *layout,
			     struct skimmed *out)
{
	ZydisDecoder decoder;
	ZydisDecodedInstruction info;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, &info)))
		return false;

	bool is_plain = info.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
			info.opcode_map <= ZYDIS_OPCODE_MAP_0F;

	*layout = (struct encoding_layout){
		.opcode = is_plain ? info.opcode + (info.opcode_map ? ESCAPED : 0) : EXOTIC,
		.length = info.length,
		.rex = info.raw.rex.W * REX_W | info.raw.rex.R * REX_R | info.raw.rex.X * REX_X |
		       info.raw.rex.B * REX_B,
		.modrm_offset = info.raw.modrm.offset,
		.immediate_size = info.raw.imm[0].size / 8,
		.has_segment = info.attributes &
			       (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS),
	};
	note_rare(&info, out);
	/* Such as xbegin. */
	if (info.raw.imm[0].is_relative && !is_relative(layout->opcode)) {
		out->flow = FLOW_BRANCH;
		out->is_pinned = true;
	}
	return true;
}

static void note_memory(const uint8_t *code, const struct encoding_layout *layout, uint64_t next,
			struct skimmed *out)
{
	const uint8_t *modrm = code + layout->modrm_offset;
	unsigned mode = *modrm >> 6;
	bool is_access = layout->opcode != 0x8d;

	if (!mode && (*modrm & 7) == 5) {
		out->field_offset = layout->modrm_offset + 1;
		out->address = next + (int32_t)read_u32(modrm + 1);
		out->data_size = !is_access ? 0 : layout->opcode < ESCAPED ? 8 : WIDEST_ACCESS;
		return;
	}

	bool is_unindexed = (*modrm & 7) == 4 && !(layout->rex & (REX_B | REX_X));
	bool is_on_stack = is_unindexed && modrm[1] == 0x24;
	bool is_thread_local = is_unindexed && !mode && modrm[1] == 0x25 && layout->has_segment;

	out->may_fault |= is_access && !is_on_stack && !is_thread_local;
	out->is_below_stack = is_on_stack && mode && (int8_t)modrm[mode == 1 ? 2 : 5] < 0;
	out->is_in_goroutine = (layout->rex & REX_B) && (*modrm & 0xc7) == 0x46 &&
			       (layout->opcode == 0x8b || layout->opcode == 0x3b);
	out->is_go_stack_check = out->is_in_goroutine && layout->opcode == 0x3b &&
				 (*modrm & 0x38) == 0x20 && !(layout->rex & REX_R);
}

bool arch_skim(const uint8_t *code, size_t size, uint64_t vaddr, struct skimmed *out)
{
	struct encoding_layout layout;

	*out = (struct skimmed){ 0 };
	if ((size < MAX_INSTRUCTION_SIZE || !lay_out_by_table(code, &layout)) &&
	    !lay_out_by_zydis(code, size, &layout, out))
		return false;

	unsigned opcode = layout.opcode;
	uint8_t modrm = layout_modrm(code, &layout);
	const uint8_t *immediate = code + layout.length - layout.immediate_size;
	uint64_t next = vaddr + layout.length;

	out->length = layout.length;
	out->is_padding = opcode == ESCAPED + 0x1f || opcode == 0xcc ||
			  (opcode == 0x90 && !layout.rex && code[0] != 0xf3);
	if (modrm < 0xc0 && !out->is_padding)
		note_memory(code, &layout, next, out);
	out->flow = out->flow ?: layout_flow(code, &layout);
	out->is_indirect = opcode == 0xff && out->flow != FLOW_NEXT;
	out->may_fault |= (opcode & ~1u) == 0xf6 && (modrm & 0x30) == 0x30; /* a division */
	out->is_pinned |= out->flow == FLOW_SYSTEM || out->flow == FLOW_STOP;
	if (is_relative(opcode) || out->flow == FLOW_BRANCH)
		out->target = layout_target(code, &layout, next);
	else if (layout.immediate_size >= 4)
		out->number =
			layout.immediate_size == 4 ? read_u32(immediate) : read_u64(immediate);
	return true;
}

bool arch_jumps_to_sum(const uint8_t *code, size_t jump, const size_t *starts, size_t count)
{
	struct instruction step;
	struct effects effects;

	if (!arch_decode(code + jump, MAX_INSTRUCTION_SIZE, jump, &step))
		return true;
	arch_effects(code + jump, &step, &effects);

	struct operand target = effects.target;

	for (size_t i = 0; i < count && !target.is_memory && target.reg != NO_REGISTER; i++) {
		const uint8_t *bytes = code + starts[i];

		if (!arch_decode(bytes, MAX_INSTRUCTION_SIZE, starts[i], &step))
			return true;
		arch_effects(bytes, &step, &effects);
		if (!(effects.written & REGISTER_BIT(target.reg)))
			continue;

		bool has_rex = (bytes[0] & 0xf0) == 0x40, is_wide = has_rex && (bytes[0] & REX_W);
		uint8_t opcode = bytes[has_rex];

		if (opcode != 0x89 && opcode != 0x8b)
			return opcode == 0x01 || opcode == 0x03 || opcode == 0x29 ||
			       opcode == 0x2b || opcode == 0x63 ||
			       (opcode == 0x8d && effects.address.reg != NO_REGISTER);
		if (!is_wide)
			return true;
		target = effects.address;
	}
	return false;
}

static bool ends_with(const uint8_t *end, size_t size, const uint8_t *bytes, size_t bytes_size)
{
	return size >= bytes_size && memcmp(end - bytes_size, bytes, bytes_size) == 0;
}

size_t arch_sigreturn_size(const uint8_t *end, size_t size)
{
	static const uint8_t bytes[] = { 0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05 };

	return ends_with(end, size, bytes, sizeof(bytes)) ? sizeof(bytes) : 0;
}

size_t arch_cancellation_size(const uint8_t *end, size_t size)
{
	/* Moves the number from rsi and each argument two places, and keeps rdi on the stack. */
	static const uint8_t bytes[] = { 0x49, 0x89, 0xfb, 0x48, 0x89, 0xf0, 0x48, 0x89, 0xd7,
					 0x48, 0x89, 0xce, 0x4c, 0x89, 0xc2, 0x4d, 0x89, 0xca,
					 0x4c, 0x8b, 0x44, 0x24, 0x08, 0x4c, 0x8b, 0x4c, 0x24,
					 0x10, 0x4c, 0x89, 0x5c, 0x24, 0x08, 0x0f, 0x05 };

	if (!ends_with(end, size, bytes, sizeof(bytes)))
		return 0;
	/* Before that, the flag is loaded and tested, with a short branch or a long one. */
	return sizeof(bytes) +
	       (size > sizeof(bytes) + 2 && *(end - sizeof(bytes) - 2) == 0x75 ? 6 : 10);
}
