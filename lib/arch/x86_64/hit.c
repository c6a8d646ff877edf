// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/hit.h"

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

static void add_with_word(const char *opcode, int32_t word, struct buffer *out)
{
	buffer_text(out, opcode);
	buffer_add(out, &word, sizeof(word));
}

/* lea leaves the flags alone. */
static void move_stack(int32_t distance, struct buffer *out)
{
	if (distance != (int8_t)distance)
		add_with_word("\x48\x8d\xa4\x24", distance, out);
	else if (distance)
		buffer_add(out, (uint8_t[]){ 0x48, 0x8d, 0x64, 0x24, (uint8_t)distance }, 5);
}

/* An attached process is stopped meanwhile, so this does without Zydis's encoder, which is slow. */
void arch_add_hit(struct hit_code hit, struct buffer *out)
{
	enum {
		CALL_SIZE = 5
	};
	size_t entry = hit.recorder + (hit.is_go ? RECORDER_GO_ENTRY : RECORDER_ENTRY);

	move_stack(-(int32_t)hit.red_zone, out);
	add_with_word("\x68", (int32_t)(hit.descriptor - hit.recorder), out);	  /* push */
	add_with_word("\xe8", (int32_t)(entry - (out->length + CALL_SIZE)), out); /* call */
	move_stack((int32_t)(hit.red_zone + sizeof(uint64_t)), out);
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
