// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * This is C so that the compiler adds the notes that its flags call for. One object without them
 * takes shadow stacks and branch protection from the whole program.
 */
#include "recorder/image.h"

__asm__(".pushsection .rodata\n"
	".globl recorder_image, recorder_image_end\n"
	"recorder_image:\n"
	".incbin \"recorder.bin\"\n"
	"recorder_image_end:\n"
	".popsection\n");
