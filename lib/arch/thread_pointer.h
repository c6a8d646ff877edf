// SPDX-License-Identifier: GPL-2.0-or-later
/* What lies at fixed distances from the thread pointer. Each processor defines these. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct thread_pointer_facts {
	/* The distance of the pointer to the dynamic thread vector, which has each module's block.
	 */
	int glibc_vector_offset;
	int musl_vector_offset;
	/* The code of a TLS descriptor's function that only returns its argument, in these bits. */
	uint64_t static_resolver;
	uint64_t static_resolver_mask;
};

extern const struct thread_pointer_facts thread_pointer_facts;

/* Where the thread-local block of a program begins, given its PT_TLS segment. */
int64_t thread_pointer_to_program_block(uint64_t vaddr, uint64_t size, uint64_t alignment);

/* The distance of errno: `offset`, plus what the GOT entry at `slot_vaddr` holds unless that is 0.
 */
struct errno_place {
	uint64_t slot_vaddr;
	int64_t offset;
};

/* From the code of __errno_location, which is at `vaddr`. False if it is not understood. */
bool thread_pointer_read_errno_location(const uint8_t *code, size_t size, uint64_t vaddr,
					struct errno_place *out);

/*
 * For a static program without symbols: finds the instructions with which its C library is known to
 * reach errno. False unless there are some, and they agree.
 */
bool thread_pointer_search_errno(const uint8_t *code, size_t size, uint64_t vaddr, bool is_glibc,
				 struct errno_place *out);
