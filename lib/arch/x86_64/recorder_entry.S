// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The start of the recorder, as arch/hit.h and recorder/machine.h describe it. A stub has stepped
 * over the red zone, pushed its descriptor's offset and made a call. lahf and seto save the flags
 * several times faster than pushf and popf would, and the recorder changes no others.
 */
#include <asm/unistd.h>

#include "arch/hit_layout.h"

#define SLOT(dwarf_number) 8 * dwarf_number(%rsp)
#define FRAME (8 * 18)

	.section .entry, "ax"
start:
space:
	.quad 0

/* A goroutine's stack has no guard page. A hit that it has no room for is counted as lost. */
	.org RECORDER_GO_ENTRY
go_entry:
	push %rax
	seto %al
	lahf
	push %rax
	test %r14, %r14
	jz 1f
	mov %rsp, %rax
	sub (%r14), %rax
	cmp $RECORDER_STACK, %rax
	jb 2f
1:	pop %rax
	add $0x7f, %al
	sahf
	pop %rax
	jmp plain_entry
2:	mov space(%rip), %rax
	mov SPACE_RING(%rax), %rax
	lock incq RING_FIRST_LOST(%rax)
	pop %rax
	add $0x7f, %al
	sahf
	pop %rax
	ret

	.org RECORDER_RAISED - 10
	.globl machine_raise
	.hidden machine_raise
machine_raise:
	mov %rcx, %r8
	mov $__NR_tkill, %eax
	syscall
	.org RECORDER_RAISED
	ret

	.org RECORDER_ENTRY
plain_entry:
	lea -FRAME(%rsp), %rsp
	mov %rax, SLOT(0)
	mov %rdx, SLOT(1)
	mov %rcx, SLOT(2)
	mov %rbx, SLOT(3)
	mov %rsi, SLOT(4)
	mov %rdi, SLOT(5)
	mov %rbp, SLOT(6)
	mov %r8, SLOT(8)
	mov %r9, SLOT(9)
	mov %r10, SLOT(10)
	mov %r11, SLOT(11)
	mov %r12, SLOT(12)
	mov %r13, SLOT(13)
	mov %r14, SLOT(14)
	mov %r15, SLOT(15)
	seto %al
	lahf
	mov %rax, SLOT(16)
	movzbl %ah, %ecx
	movzbl %al, %eax
	shl $11, %eax
	or %ecx, %eax
	mov %rax, SLOT(17)

	lea start(%rip), %rsi
	add FRAME + 8(%rsp), %rsi
	movzbl DESCRIPTOR_RED_ZONE(%rsi), %eax
	lea FRAME + 16(%rsp, %rax), %rax
	mov %rax, SLOT(7)
	mov space(%rip), %rdi
	mov %rsp, %rdx
	call recorder_hit
	movq $0, SLOT(7) /* see arch/stub_frame.h */

	mov SLOT(16), %eax
	add $0x7f, %al
	sahf
	mov SLOT(0), %rax
	mov SLOT(1), %rdx
	mov SLOT(2), %rcx
	mov SLOT(4), %rsi
	mov SLOT(5), %rdi
	mov SLOT(8), %r8
	mov SLOT(9), %r9
	mov SLOT(10), %r10
	mov SLOT(11), %r11
	lea FRAME(%rsp), %rsp
	ret
	.org RECORDER_ENTRY_END

	.text
	.globl machine_system_call, machine_pause
	.globl machine_call_registers
	.hidden machine_system_call, machine_pause
	.hidden machine_call_registers

machine_system_call:
	mov %rdi, %rax
	mov %rsi, %rdi
	mov %rdx, %rsi
	mov %rcx, %rdx
	mov %r8, %r10
	mov %r9, %r8
	xor %r9d, %r9d
	syscall
	ret

machine_pause:
	pause
	ret

machine_call_registers:
	.byte 0, 5, 4, 1, 10

	.section .note.GNU-stack, "", @progbits
