// SPDX-License-Identifier: GPL-2.0-or-later
/* See image.h. The Makefile names the file. */
	.section .rodata
	.globl recorder_image, recorder_image_end
recorder_image:
	.incbin RECORDER_IMAGE
recorder_image_end:

	.section .note.GNU-stack, "", %progbits
