// SPDX-License-Identifier: GPL-2.0-or-later
/* machine_read_float() of recorder/machine.h. Each of the table's entries takes eight bytes. */

	.text
	.globl machine_read_float
	.hidden machine_read_float
machine_read_float:
	lea 1f(%rip), %rax
	lea (%rax, %rsi, 8), %rax
	shl $7, %rdx
	add %rdx, %rax
	notrack jmp *%rax

	.balign 8
1:
	.irp move, movlps, movhps
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	\move %xmm\n, (%rdi)
	ret
	.balign 8
	.endr
	.endr

	.section .note.GNU-stack, "", @progbits
