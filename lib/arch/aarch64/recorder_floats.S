// SPDX-License-Identifier: GPL-2.0-or-later
/* machine_read_float() of recorder/machine.h. Each of the table's entries takes eight bytes. */

	.macro store_half number, half
	st1 {v\number\().d}[\half], [x0]
	ret
	.endm

	.text
	.balign 4
	.globl machine_read_float
	.hidden machine_read_float
machine_read_float:
	adr x3, 1f
	add x3, x3, x1, lsl 3
	add x3, x3, x2, lsl 8
	br x3
1:
	.irp half, 0, 1
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	store_half \n, \half
	.endr
	.irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	store_half \n, \half
	.endr
	.endr

	.section .note.GNU-stack, "", %progbits
