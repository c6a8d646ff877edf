// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/hit.h"

#include <Zydis/Zydis.h>
#include <asm/hwcap2.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <x86intrin.h>

#include "arch/hit_layout.h"
#include "arch/x86_64/registers.h"

const struct hit_facts hit_facts = {
	.size = 24,
	.red_zone = 128,
	.saved_registers = FLAGS + 1,
	.program_counter = IP,
	.clock_source = "tsc",
};

static void encode(ZydisEncoderRequest *request, struct buffer *out)
{
	ZyanUSize length = MAX_INSTRUCTION_SIZE;

	request->machine_mode = ZYDIS_MACHINE_MODE_LONG_64;
	ZydisEncoderEncodeInstruction(request, buffer_room(out, length), &length);
	out->length += length;
}

/* lea leaves the flags alone. */
static void move_stack(int64_t distance, struct buffer *out)
{
	ZydisEncoderRequest lea = {
		.mnemonic = ZYDIS_MNEMONIC_LEA,
		.operand_count = 2,
		.operands = { { ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = ZYDIS_REGISTER_RSP },
			      { ZYDIS_OPERAND_TYPE_MEMORY, .mem = { .base = ZYDIS_REGISTER_RSP,
								    .displacement = distance,
								    .size = 8 } } },
	};

	if (distance)
		encode(&lea, out);
}

void arch_add_hit(struct hit_code hit, struct buffer *out)
{
	enum {
		CALL_SIZE = 5
	};
	ZydisEncoderRequest push = {
		.mnemonic = ZYDIS_MNEMONIC_PUSH,
		.operand_count = 1,
		.operands = { { ZYDIS_OPERAND_TYPE_IMMEDIATE,
				.imm.u = hit.descriptor - hit.recorder } },
	};
	ZydisEncoderRequest call = {
		.mnemonic = ZYDIS_MNEMONIC_CALL,
		.branch_width = ZYDIS_BRANCH_WIDTH_32,
		.operand_count = 1,
		.operands = { { .type = ZYDIS_OPERAND_TYPE_IMMEDIATE } },
	};

	move_stack(-(int64_t)hit.red_zone, out);
	encode(&push, out);
	call.operands[0].imm.u = hit.recorder + (hit.is_go ? RECORDER_GO_ENTRY : RECORDER_ENTRY) -
				 (out->length + CALL_SIZE);
	encode(&call, out);
	move_stack(hit.red_zone + (int64_t)sizeof(uint64_t), out);
}

struct raised_hit arch_raised_hit(const struct user_regs_struct *registers)
{
	return (struct raised_hit){ registers->rdx, registers->r8 };
}

void arch_undo_hit(struct user_regs_struct *registers, const uint64_t *saved, uint64_t pc)
{
	enum {
		ARITHMETIC_FLAGS = 0x8d5
	};
	unsigned long long *const by_number[] = {
		&registers->rax, &registers->rdx, &registers->rcx, &registers->rbx,
		&registers->rsi, &registers->rdi, &registers->rbp, &registers->rsp,
		&registers->r8,	 &registers->r9,  &registers->r10, &registers->r11,
		&registers->r12, &registers->r13, &registers->r14, &registers->r15,
	};

	for (int i = 0; i < IP; i++)
		*by_number[i] = saved[i];
	registers->eflags ^= (registers->eflags ^ saved[FLAGS]) & ARITHMETIC_FLAGS;
	registers->rip = pc;
	registers->orig_rax = -1;
}

uint64_t arch_read_ticks(void)
{
	return __rdtsc();
}

bool arch_reads_thread_pointer(void)
{
	return getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE;
}

bool arch_thread_pointer(pid_t tid, uint64_t *out)
{
	struct user_regs_struct registers;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &registers) != 0)
		return false;
	*out = registers.fs_base;
	return true;
}

/* Here Go keeps the goroutine in thread-local storage. */
bool arch_lend_thread_pointer(pid_t tid, uint64_t value)
{
	(void)tid;
	(void)value;
	return false;
}
