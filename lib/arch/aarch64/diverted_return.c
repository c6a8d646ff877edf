// SPDX-License-Identifier: GPL-2.0-or-later
/* A window is one instruction here, so there is no place inside one to return to. */
#include "arch/diverted_return.h"

const size_t arch_diverted_return_size = 0;

void arch_add_diverted_return(uint32_t count, struct buffer *out)
{
	(void)count;
	(void)out;
}
