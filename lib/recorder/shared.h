// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The recorder is the code that the jump engine's stubs call. It runs in the target, on any stack
 * and in any signal handler, and uses nothing of the target's. This is what it shares with utrace.
 *
 * The target can write all of the ring. So utrace checks whatever it reads there, and the recorder
 * takes no address or size from there.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "arch/hit_layout.h"
#include "arch/location.h"
#include "recorder/stack_format.h"

enum {
	CACHE_LINE = 64,
	MAX_LANES = 32,
	MAX_SUMMONS = 128,
	MAX_PATCHED_RANGES = 64,
	WATCHED_ARGUMENTS = 4,
	THREAD_SLOTS = 8192,
	THREAD_PROBES = 4, /* the slots that one thread pointer may be in */
	TID_BITS = 22,
	REMEMBERED_SLOTS = 1 << 17,
	FLOOR_BITS = 10,
	SKIPPED_BITS = 14,

	HEAD_WORDS = 3,
	MAX_HIT_WORDS = 1023,
	/* A record that begins near the end of a lane runs on into this. */
	LANE_SLACK = 8 * (MAX_HIT_WORDS + 1),
	MIN_LANE_SIZE = 2 * LANE_SLACK,

	SITE_BITS = 24,
	LOAD_BITS = 16,
	CHECKSUM_BITS = 24,
	GAP_SITE = (1 << SITE_BITS) - 1, /* its one word is how many the lane has lost so far */
	STACK_SITE = GAP_SITE - 1,	 /* it has a struct stack_part */
};

#define GOLDEN_RATIO 0x9e3779b97f4a7c15u

/*
 * One of the buffers of a ring. A thread keeps to one, and reserves room by moving the head.
 * Positions count bytes, and only grow.
 */
struct lane {
	/* The writers'. */
	_Alignas(CACHE_LINE) uint64_t head;
	uint64_t lost;
	uint64_t lost_told;    /* by a gap record */
	uint64_t stalled_tail; /* plus one: where the reader was when a writer gave up waiting */

	/* The reader's. */
	_Alignas(CACHE_LINE) uint64_t tail;
	uint64_t forfeited; /* a record before this that is still unfinished will not be read */
	uint64_t origin;    /* its first position; see engine/jump/ring_start.h */
	uint32_t pulse;	    /* a futex, which changes as the reader gets on */
	uint32_t has_waiters;
};

/* The lanes' bytes follow, each with its slack. */
struct ring_header {
	/* A robust futex: the kernel sets FUTEX_OWNER_DIED if utrace dies, and the stubs go inert.
	 */
	uint32_t reader;
	uint32_t is_paused;
	uint32_t is_reader_busy; /* it is arming a file, and will read again */
	uint32_t unanswered;	 /* summons of attached processes, which then went on alone */
	uint32_t children_found; /* a futex; see fork_hooks.h */
	_Alignas(CACHE_LINE) uint32_t bell;
	uint32_t summons[MAX_SUMMONS]; /* threads that wait to have their next calls watched */
	_Alignas(16 * CACHE_LINE) struct lane lanes[MAX_LANES];
	struct walk_table walk_table;
};

struct address_range {
	uint64_t start;
	uint64_t end;
};

/* Of the C library; see thread_storage.h. */
struct libc_places {
	bool reads_thread_pointer;
	bool has_errno;
	bool has_vectors;
	int32_t vector_offset;	     /* from the thread pointer */
	uint64_t modules_address;    /* of the pointer to glibc's list of modules; 0 with musl */
	uint64_t errno_slot_address; /* with the offset, as in struct errno_place */
	int64_t errno_offset;
	uint64_t static_resolver; /* as in struct thread_pointer_facts */
	uint64_t static_resolver_mask;
};

/* In the private memory of each address space. utrace writes it through /proc. */
struct space_state {
	struct ring_header *ring;
	uint64_t lane_size; /* a power of two */
	uint32_t lane_mask;
	uint32_t meter_slots; /* in each table of meter.h, or 0 */
	bool is_ignored;      /* it is a child, and those are not followed */
	bool asks_tid;	      /* `threads` is of no use */
	bool asks_time;	      /* nor is the cycle counter */
	bool is_let_go;	      /* nobody answers a summons */
	bool tells_renames;
	bool is_attached;    /* it never waits for room, and is under ptrace only when it summons */
	bool finds_children; /* utrace can, as fork_hooks.h needs */
	bool has_rejected;   /* a call has failed its tests, so `floors` and `skipped` are in use */
	uint64_t ticks_per_ms;
	uint64_t forker; /* the stack pointer of the thread that is between those hooks, or 0 */

	/* A seccomp filter may kill it for a system call, so the recorder makes none. */
	uint32_t is_sandboxed;
	uint32_t calls_in_flight;

	uint32_t hits_since_yield; /* of goroutines that are due to be preempted */
	uint32_t owner;		   /* tells a copy of the address space from a share in it */
	uint32_t range_count;
	struct address_range patched[MAX_PATCHED_RANGES];

	/* thread_key() and the thread's id, which is 0 while several have that thread pointer. */
	uint64_t threads[THREAD_SLOTS];

	struct libc_places libc;
	uint64_t errno_slot; /* what it holds, once that has been read */

	struct sampler_settings sampler;
	uint16_t depth_hints[DEPTH_HINTS];

	/* Only the pages that are used take memory. */
	uint64_t remembered[REMEMBERED_SLOTS];

	/* See gate.h. */
	uint64_t floors[1 << FLOOR_BITS][CACHE_LINE / WORD]; /* a word in each line */
	uint64_t skipped[1 << SKIPPED_BITS];
};

static inline uint64_t thread_key(uint64_t thread_pointer)
{
	return (thread_pointer + 1) * GOLDEN_RATIO >> TID_BITS;
}

static inline size_t thread_slot(uint64_t key)
{
	return (key >> 26) % (THREAD_SLOTS / THREAD_PROBES) * THREAD_PROBES;
}

enum step_kind {
	STEP_REGISTER,
	STEP_CONSTANT,	  /* the next word */
	STEP_SURE_LOAD,	  /* of one word, at the register plus `offset`; 0 from a null register */
	STEP_SURE_GLOBAL, /* the word at the address that comes next */
	STEP_FLOAT,
	/* These record a status first. The next `loads` words are the offsets. */
	STEP_CHECKED_LOADS,
	STEP_CHECKED_TEXT, /* the last load takes no page after the one that has a zero byte */
	/* It keeps the word that was recorded last, and records nothing. A remembered_key is next.
	 */
	STEP_REMEMBER,
};

enum {
	NO_BASE = UINT8_MAX
};

/* One fetch. */
struct fetch_step {
	uint8_t kind : 6;
	bool is_shared : 1;	 /* a shared_source is the last of its operands */
	bool is_for_pairing : 1; /* it is made for a rejected call too */
	uint8_t reg;		 /* or NO_BASE, or one of the bases of arch/location.h */
	uint8_t loads;
	uint8_t words;
	union {
		int32_t offset;
		struct scaled_index
			index; /* of checked loads that begin with a register or NO_BASE */
	};
};

/*
 * Where a word is remembered. A step that begins with REMEMBERED_WORD has one after its offsets,
 * and records that word before its status. The step's `offset` is the distance of the frame's
 * position.
 */
struct remembered_key {
	uint32_t key;
	uint32_t goroutine_register; /* or NO_BASE */
};

/* Where an earlier step has read what one load of this step would. */
struct shared_source {
	uint16_t distance; /* in words, back from this step's status to that one's */
	uint16_t skip;	   /* in bytes */
	uint32_t load;
};

/*
 * One comparison of a condition. It holds if the fetched word, shifted left and masked, is no more
 * than `span` above `least`. It fails if the bytes that the shift keeps cannot be read.
 */
struct number_test {
	uint16_t next[2]; /* by whether it holds: TESTS_FAIL, TESTS_PASS, or as `first_test` */
	uint8_t shift;
	uint64_t mask;
	uint64_t least;
	uint64_t span;
	struct fetch_step step; /* its operands follow */
};

enum {
	TESTS_FAIL,
	TESTS_PASS,
};

/* What a site's hit does to the reader's open frames; see gate.h. */
enum site_role {
	ROLE_OTHER,
	ROLE_ENTRY,
	ROLE_LONE_ENTRY, /* no return is traced, so nothing depends on a rejected one */
	ROLE_POINT,
	ROLE_JUMP,
	ROLE_RETURN,
};

/* A hook records nothing. See watched_calls.h and fork_hooks.h. */
enum hook_kind {
	HOOK_NONE,
	HOOK_BEFORE_CALL,
	HOOK_BEFORE_FORK, /* the same, where there is a HOOK_AFTER_FORK too */
	HOOK_AFTER_FORK,
};

/* In the read-only mapping of the stubs. */
struct site_descriptor {
	uint8_t red_zone;
	uint8_t stack_register;
	uint8_t hook; /* an enum hook_kind */
	uint8_t step_count;
	uint16_t words; /* of its record */
	/* If it is the first thing that a Go function does: the goroutine's register. Otherwise 0.
	 */
	uint8_t preemptible_goroutine;
	bool has_stack;
	uint64_t name; /* the site's index, and above that the number of its file's load */
	uint8_t role : 7;
	bool is_plain : 1;	    /* all its steps come before STEP_FLOAT */
	uint8_t goroutine_register; /* or NO_BASE */
	uint16_t first_test;	    /* in words from the descriptor's start; 0 if it has none */
	int32_t frame_distance;	    /* from the stack pointer to the frame's position */
	struct fetch_step steps[];
};

/*
 * A record's first word has these fields, from the top. It is written as the room is reserved, and
 * again when the rest is there. The second has the checksum above the site's name, and the third
 * the time.
 */
enum {
	TAG_SHIFT = 34,	 /* a hash of its position, by which it is found after a damaged one */
	SIZE_SHIFT = 24, /* in words */
	IS_FINISHED = 1 << 23,
	IS_OWN_TID = 1 << 22, /* the id is as the thread's own PID namespace has it */
	TID_MASK = (1 << TID_BITS) - 1,
	/* In a summons: a signal handler made it, while the thread had one unanswered. */
	IS_NESTED = 1 << 23,
	HAS_FORKED = 1 << 24, /* the thread has a child to be found, and need not be stopped */
	SUMMONS_FLAGS = IS_NESTED | HAS_FORKED,
};

/* Otherwise it is in ticks. */
#define TIME_IS_NS ((uint64_t)1 << 63)

static inline uint64_t record_tag(uint64_t position)
{
	return (position + 1) * GOLDEN_RATIO >> TAG_SHIFT;
}

/* A record's second word. */
static inline uint64_t record_seal(uint64_t first, uint64_t name, const uint64_t *words,
				   size_t count)
{
	uint64_t sum = first ^ name << 5;

	for (size_t i = 2; i < count; i++)
		sum = (sum << 7 | sum >> 57) + words[i];
	sum ^= sum >> 32;
	return sum * GOLDEN_RATIO >> (64 - CHECKSUM_BITS) << (64 - CHECKSUM_BITS) | name;
}

static inline uint32_t *ring_summons_slot(struct ring_header *ring, uint32_t tid)
{
	return &ring->summons[(tid & TID_MASK) % MAX_SUMMONS];
}

static inline size_t ring_lane_offset(uint64_t lane_size, size_t index)
{
	return sizeof(struct ring_header) + index * (lane_size + LANE_SLACK);
}

_Static_assert(offsetof(struct space_state, ring) == SPACE_RING, "hit_layout.h");
_Static_assert(offsetof(struct ring_header, lanes[0].lost) == RING_FIRST_LOST, "hit_layout.h");
_Static_assert(offsetof(struct site_descriptor, red_zone) == DESCRIPTOR_RED_ZONE, "hit_layout.h");
