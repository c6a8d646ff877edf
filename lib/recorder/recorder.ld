/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder is one read-only run of bytes, which works wherever it is copied. */
PHDRS { code PT_LOAD FLAGS(5); }
SECTIONS {
	. = 0;
	.text : { KEEP(*(.entry)) *(.text .text.* .rodata .rodata.*) } :code
	.data : { *(.data .data.* .bss .bss.*) }
	/* On arm64 it always has a reserved entry. Any other would need a relocation. */
	.got : { *(.got) }
	.rela.dyn : { *(.rela.*) }
	/DISCARD/ : { *(.eh_frame .note.* .comment .interp) }
}
ASSERT(SIZEOF(.data) == 0 && SIZEOF(.rela.dyn) == 0, "the recorder has data or relocations")
