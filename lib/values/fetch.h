// SPDX-License-Identifier: GPL-2.0-or-later
/* One read that an engine makes at a site, and the limits that the engine sets on fetches. */
#pragma once

#include "arch/location.h"

/*
 * A register, followed through `loads` pointers: each adds its offset and loads. With NO_REGISTER
 * the first offset is an address in the probed file.
 *
 * With a `key`, the engine also remembers the word for the call that is being entered. A fetch at
 * that call's return, with the same key, can then begin with REMEMBERED_WORD. The engine may mix up
 * two words, so it records the one that it began with, directly before the fetch's status.
 */
struct fetch {
	int reg;
	uint8_t loads;
	uint8_t block_words; /* the last load takes this many 8-byte words; 0 for a single one */
	int64_t offsets[MAX_LOADS];
	bool ends_at_zero; /* the engine may stop once it has read a zero byte */
	uint32_t key;
	int64_t stack_delta; /* with a key: as in struct action */
	struct scaled_index index;
};

static inline struct fetch fetch_register(int reg)
{
	return (struct fetch){ .reg = reg };
}

static inline struct fetch fetch_load(int reg, int64_t offset)
{
	return (struct fetch){ .reg = reg, .loads = 1, .offsets = { offset } };
}

bool fetch_equal(const struct fetch *a, const struct fetch *b);

/* The same fetch at a probe whose stack pointer is `stack_delta` below the one that it means. */
struct fetch fetch_rebased(struct fetch fetch, int64_t stack_delta);

/* Why a fetch read less than it asked for. */
enum fetch_fault {
	FAULT_NONE,
	FAULT_NULL,	   /* a pointer on the way was NULL */
	FAULT_BAD_POINTER, /* it pointed to memory that cannot be read */
	FAULT_SECCOMP,	   /* the system call that reads memory might have been fatal */
	FAULT_NO_TLS,	   /* the thread has no block of the file's thread-local variables yet */
	FAULT_NO_THREAD_POINTER, /* a program cannot read its own on this machine */
	FAULT_UNKNOWN_LIBC,	 /* where it keeps errno, or those blocks, is not known */
};

/*
 * With `reports_faults`, this is directly before the bytes of each fetch that can fail. Bytes that
 * were not read are zero.
 */
struct fetch_status {
	uint32_t size;	/* bytes read */
	uint32_t fault; /* enum fetch_fault */
};

/* Whether an engine that reports faults may have one to report. */
static inline bool fetch_may_fail(const struct fetch *fetch)
{
	return fetch->loads || base_is_thread_local(fetch->reg) || base_is_comm(fetch->reg);
}

/* How much of a record some fetches take. A zeroed one is empty. */
struct fetch_budget {
	unsigned words;
	unsigned blocks;
	unsigned block_words; /* of the largest block */
	unsigned code_size;   /* of what the engine makes of them, in its own unit */
};

/* No engine's budget may admit more. */
enum {
	MAX_FETCHES = 128
};

/* What an engine can read at one site. */
struct fetch_limits {
	/* Why it cannot make this fetch, as the reason of an unavailable value; or NULL. */
	const char *(*refusal)(const struct fetch *fetch);
	/* Adds a fetch, unless that would leave the record less than `spare` words. */
	bool (*take)(struct fetch_budget *budget, const struct fetch *fetch, unsigned spare);
	unsigned spare_words; /* what one capture leaves for the site's other fetches */
	unsigned max_block_words;
	unsigned max_filter_comparisons; /* 0 if it cannot drop a hit by itself */
	bool reports_faults;		 /* with a fetch_status, so that no fetch needs a guard */
	bool reads_floats;
	bool reads_thread_locals;
	bool adds_indexes;
	bool remembers; /* it takes fetches that have a key */
};
