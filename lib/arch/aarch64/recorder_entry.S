// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The start of the recorder, as arch/hit.h and recorder/machine.h describe it. A stub has pushed x0
 * and x30, put its descriptor's offset in x0, and made a call.
 */
#include <asm/unistd.h>

#include "arch/hit_layout.h"

#define SLOT(dwarf_number) [sp, 8 * dwarf_number]
#define FRAME (8 * 34)

	.section .entry, "ax"
start:
space:
	.quad 0

/* A goroutine's stack has no guard page. A hit that it has no room for is counted as lost. */
	.org RECORDER_GO_ENTRY
go_entry:
	cbz x28, plain_entry
	stp x1, x2, [sp, -16]!
	ldr x1, [x28]
	sub x1, sp, x1
	tbnz x1, 63, 1f
	sub x1, x1, RECORDER_STACK
	tbnz x1, 63, 2f
1:	ldp x1, x2, [sp], 16
	b plain_entry
2:	ldr x0, space
	ldr x0, [x0, SPACE_RING]
	add x0, x0, RING_FIRST_LOST
3:	ldxr x1, [x0]
	add x1, x1, 1
	stxr w2, x1, [x0]
	cbnz w2, 3b
	ldp x1, x2, [sp], 16
	ret

	.org RECORDER_RAISED - 8
	.globl machine_raise
	.hidden machine_raise
machine_raise:
	mov x8, __NR_tkill
	svc 0
	ret

/* The slot of the program counter holds the way back to the stub. */
	.org RECORDER_ENTRY
plain_entry:
	sub sp, sp, FRAME
	stp x1, x2, SLOT(1)
	stp x3, x4, SLOT(3)
	stp x5, x6, SLOT(5)
	stp x7, x8, SLOT(7)
	stp x9, x10, SLOT(9)
	stp x11, x12, SLOT(11)
	stp x13, x14, SLOT(13)
	stp x15, x16, SLOT(15)
	stp x17, x18, SLOT(17)
	stp x19, x20, SLOT(19)
	stp x21, x22, SLOT(21)
	stp x23, x24, SLOT(23)
	stp x25, x26, SLOT(25)
	stp x27, x28, SLOT(27)
	ldp x2, x3, [sp, FRAME]
	str x2, SLOT(0)
	stp x29, x3, SLOT(29)
	mrs x2, nzcv
	stp x30, x2, SLOT(32)

	adr x1, start
	add x1, x1, x0
	ldrb w2, [x1, DESCRIPTOR_RED_ZONE]
	add x3, sp, FRAME + 16
	add x3, x3, x2
	str x3, SLOT(31)
	ldr x0, space
	mov x2, sp
	bl recorder_hit
	str xzr, SLOT(31) /* see arch/stub_frame.h */

	ldp x30, x2, SLOT(32)
	msr nzcv, x2
	ldp x1, x2, SLOT(1)
	ldp x3, x4, SLOT(3)
	ldp x5, x6, SLOT(5)
	ldp x7, x8, SLOT(7)
	ldp x9, x10, SLOT(9)
	ldp x11, x12, SLOT(11)
	ldp x13, x14, SLOT(13)
	ldp x15, x16, SLOT(15)
	ldp x17, x18, SLOT(17)
	add sp, sp, FRAME
	ret

	.text
	.globl machine_system_call, machine_pause
	.globl machine_call_registers
	.hidden machine_system_call, machine_pause
	.hidden machine_call_registers

	.p2align 2
machine_system_call:
	mov x8, x0
	mov x0, x1
	mov x1, x2
	mov x2, x3
	mov x3, x4
	mov x4, x5
	mov x5, 0
	svc 0
	ret

machine_pause:
	isb
	ret

machine_call_registers:
	.byte 8, 0, 1, 2, 3
	.p2align 2

	.section .note.GNU-stack, "", %progbits
