// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/hit.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "arch/aarch64/encoding.h"
#include "arch/hit_layout.h"

const struct hit_facts hit_facts = {
	.size = 7 * INSTRUCTION_SIZE,
	.go_red_zone = 16, /* Go saves the frame pointer just below the stack */
	.saved_registers = PSTATE + 1,
	.program_counter = PC,
	.clock_source = "arch_sys_counter",
};

static void add_word(uint32_t word, struct buffer *out)
{
	buffer_add(out, &word, sizeof(word));
}

void arch_add_hit(struct hit_code hit, struct buffer *out)
{
	uint32_t offset = hit.descriptor - hit.recorder;
	size_t entry = hit.recorder + (hit.is_go ? RECORDER_GO_ENTRY : RECORDER_ENTRY);

	if (hit.red_zone)
		add_word(0xd10003ff | hit.red_zone << 10, out);	      /* sub sp, sp, #red_zone */
	add_word(0xa9bf7be0, out);				      /* stp x0, x30, [sp, #-16]! */
	add_word(0x52800000 | bits(offset, 15, 0) << 5, out);	      /* movz w0 */
	add_word(0x72a00000 | bits(offset, 31, 16) << 5, out);	      /* movk w0, lsl 16 */
	add_word(0x94000000 | bits(entry - out->length, 27, 2), out); /* bl */
	add_word(0xa8c17be0, out);				      /* ldp x0, x30, [sp], #16 */
	if (hit.red_zone)
		add_word(0x910003ff | hit.red_zone << 10, out); /* add sp, sp, #red_zone */
}

struct raised_hit arch_raised_hit(const struct user_regs_struct *registers)
{
	return (struct raised_hit){ registers->regs[2], registers->regs[3] };
}

void arch_undo_hit(struct user_regs_struct *registers, const uint64_t *saved, uint64_t pc)
{
	const uint64_t nzcv = 0xf0000000;

	for (int i = 0; i <= LR; i++)
		registers->regs[i] = saved[i];
	registers->sp = saved[SP];
	registers->pstate ^= (registers->pstate ^ saved[PSTATE]) & nzcv;
	registers->pc = pc;
}

uint64_t arch_read_ticks(void)
{
	uint64_t ticks;

	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
}

bool arch_reads_thread_pointer(void)
{
	return true;
}

bool arch_thread_pointer(pid_t tid, uint64_t *out)
{
	return ptrace(PTRACE_GETREGSET, tid, NT_ARM_TLS, &(struct iovec){ out, sizeof(*out) }) == 0;
}

bool arch_lend_thread_pointer(pid_t tid, uint64_t value)
{
	return ptrace(PTRACE_SETREGSET, tid, NT_ARM_TLS,
		      &(struct iovec){ &value, sizeof(value) }) == 0;
}
