// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/diverted_return.h"

#include <string.h>

enum {
	COUNT_AT = 6
};

/* A binary search, with the table in rsi and its length in rcx. */
static const uint8_t routine[] = {
	0x9c, 0x50, 0x51, 0x52, 0x56,	    /* push the flags, rax, rcx, rdx and rsi */
	0xb9, 0,    0,	  0,	0,	    /* mov $count, %ecx */
	0x48, 0x8d, 0x35, 0x32, 0,    0, 0, /* lea table(%rip), %rsi */
	0x48, 0x8b, 0x44, 0x24, 0x28,	    /* mov 40(%rsp), %rax */
	0xe3, 0x25,			    /* search: jrcxz done */
	0x89, 0xca,			    /* mov %ecx, %edx */
	0xd1, 0xea,			    /* shr %edx */
	0x48, 0xc1, 0xe2, 0x04,		    /* shl $4, %rdx */
	0x48, 0x3b, 0x04, 0x16,		    /* cmp (%rsi,%rdx), %rax */
	0x74, 0x0d,			    /* je found */
	0x72, 0x07,			    /* jb halve */
	0x48, 0x8d, 0x74, 0x16, 0x10,	    /* lea 16(%rsi,%rdx), %rsi */
	0xff, 0xc9,			    /* dec %ecx */
	0xd1, 0xe9,			    /* halve: shr %ecx */
	0xeb, 0xe3,			    /* jmp search */
	0x48, 0x8b, 0x44, 0x16, 0x08,	    /* found: mov 8(%rsi,%rdx), %rax */
	0x48, 0x89, 0x44, 0x24, 0x28,	    /* mov %rax, 40(%rsp) */
	0x5e, 0x5a, 0x59, 0x58, 0x9d,	    /* done: pop them */
	0xc3,				    /* ret */
};

const size_t arch_diverted_return_size = sizeof(routine);

void arch_add_diverted_return(uint32_t count, struct buffer *out)
{
	size_t start = out->length;

	buffer_add(out, routine, sizeof(routine));
	memcpy(out->bytes + start + COUNT_AT, &count, sizeof(count));
}
