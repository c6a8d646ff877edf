// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the recorder and utrace share about call stacks. A stack is written just before its hit.
 *
 * At first it is a copy of the registers and the stack's bytes, which utrace unwinds. utrace then
 * puts the unwind rules that it used into a table in the ring. When that has a rule for every
 * frame, the recorder walks the stack itself, with no system call, and writes only the return
 * addresses. Both ways give the same frames.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	STACK_COPY_SIZE = 32 << 10, /* neither way looks further up */
	STACK_PART_SIZE = 8000,	    /* the most that one record has of it */
	STACK_PAGE_SIZE = 4096,	    /* no page is smaller */
	WALK_BUCKET_BITS = 13,
	WALK_WAYS = 4,
	DEPTH_HINTS = 1024,
};

/* In the private memory of each address space. */
struct sampler_settings {
	uint64_t address_mask; /* takes the signature off a return address */
	uint8_t register_count;
	uint8_t frame_register;
	uint8_t link_register;
	uint32_t layout; /* utrace's number for the code that is mapped now */
};

enum stack_part_kind {
	PART_VOID,
	PART_RETURNS,
	PART_CUT_RETURNS,
	PART_REGISTERS,	     /* by DWARF number; the bytes follow */
	PART_BYTES,	     /* from the stack pointer up */
	PART_CONFINED_BYTES, /* the same, where the kernel could not be asked for the rest */
};

/* Follows the head of a record of STACK_SITE. */
struct stack_part {
	uint64_t stack_pointer; /* tells it from the stack of a signal handler that came between */
	uint32_t layout;
	uint16_t size; /* in bytes; the record may be longer */
	uint8_t kind;
	uint8_t index; /* among the parts that have bytes */
	uint64_t words[];
} __attribute__((may_alias));

enum walk_kind {
	WALK_NO_RULE,
	WALK_OUTERMOST,
	WALK_UNKNOWN,
	WALK_LINKED,  /* the return address is in the link register */
	WALK_STACKED, /* it is on the stack, where utrace has found one by this rule */
	WALK_UNTRIED, /* it is said to be there, and is read only from the frame's first page */
};

enum {
	WALK_OFFSET_BITS = 19
};

/* The offsets count words. */
union walk_rule {
	struct {
		uint64_t kind : 4;
		uint64_t
			is_from_frame : 1; /* the CFA goes by the frame register, not the stack's */
		uint64_t keeps_frame : 1;  /* the caller has the same frame register */
		uint64_t saves_frame : 1;
		int64_t cfa_offset : WALK_OFFSET_BITS;
		int64_t return_offset : WALK_OFFSET_BITS; /* these two are from the CFA */
		int64_t frame_offset : WALK_OFFSET_BITS;
	};
	uint64_t word;
};

/* One that is half written, or that the target has written over, has no key. */
struct walk_entry {
	uint64_t key_xor_value;
	uint64_t value;
};

struct walk_table {
	struct walk_entry buckets[1 << WALK_BUCKET_BITS][WALK_WAYS];
};

/* A key is a return address, or one of these; plus the salt. */
#define WALK_SITE_KEY(name) ((uint64_t)1 << 62 | (name))
/* Its value is the address up to which frames have been found, from a stack pointer in that page.
 */
#define WALK_PAGE_KEY(address) ((uint64_t)1 << 63 | (address) / STACK_PAGE_SIZE)

static inline uint64_t walk_salt(uint32_t layout)
{
	return layout * 0xd6e8feb86659fd93u;
}

static inline size_t walk_bucket(uint64_t key)
{
	return key * 0x9e3779b97f4a7c15u >> (64 - WALK_BUCKET_BITS);
}

/* 0 if it is not there. */
static inline __attribute__((always_inline)) uint64_t walk_table_get(const struct walk_table *table,
								     uint64_t key)
{
	const struct walk_entry *bucket = table->buckets[walk_bucket(key)];

	for (const struct walk_entry *entry = bucket; entry < bucket + WALK_WAYS; entry++) {
		uint64_t value = __atomic_load_n(&entry->value, __ATOMIC_RELAXED);

		if ((__atomic_load_n(&entry->key_xor_value, __ATOMIC_RELAXED) ^ value) == key)
			return value;
	}
	return 0;
}
