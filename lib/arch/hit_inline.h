// SPDX-License-Identifier: GPL-2.0-or-later
/* The two instructions that every hit needs. A call of each would make its caller save registers.
 */
#pragma once

#include <stdint.h>

static inline uint64_t machine_ticks(void)
{
#ifdef __aarch64__
	uint64_t ticks;

	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
	return ticks;
#else
	uint64_t low, high;

	__asm__ volatile("rdtsc" : "=a"(low), "=d"(high) : : "memory");
	return high << 32 | low;
#endif
}

/* It is volatile, since it faults where arch_reads_thread_pointer() is false. */
static inline uint64_t machine_thread_pointer(void)
{
	uint64_t pointer;

#ifdef __aarch64__
	__asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer));
#else
	__asm__ volatile("rdfsbase %0" : "=r"(pointer));
#endif
	return pointer;
}
