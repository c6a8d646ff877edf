// SPDX-License-Identifier: GPL-2.0-or-later
/* A probe: where it is, what the kernel fetches there, and what a hit means. */
#pragma once

#include "arch/arch.h"
#include "binary/binary.h"
#include "trace/event.h"

enum {
	MOST_LOADS = 8,
	LARGEST_BLOCK = 64,
	NO_SLOT = -1
};

/*
 * A register, followed through `loads` pointers: each adds its offset and loads. With NO_REGISTER
 * the first offset is an address in the probed file.
 */
struct fetch {
	int reg;
	uint8_t loads;
	uint8_t block_words; /* the last load takes this many 8-byte words; 0 for a single one */
	int64_t offsets[MOST_LOADS];
};

struct slot {
	struct fetch fetch;
	uint16_t record_offset; /* set when the probe is defined */
};

/* A function whose calls are reported. */
struct traced {
	struct function function;
	struct binary *binary;
	struct range vaddrs;
	bool has_returns;  /* they are probed */
	bool is_part;	   /* a call from the earlier part of its function is no new call */
	bool is_outermost; /* it runs once in a process */
	bool is_dropped;   /* the kernel refused one of its probes */
};

/* At one site, actions happen in this order. */
enum action_kind {
	ACTION_ENTER,
	ACTION_LOOP, /* the next hit of the entry probe is no new call */
	ACTION_JUMP, /* the function leaves, and another will return for it */
	ACTION_RETURN,
};

/*
 * Frames are told apart by their position, which is the stack pointer at their entry, and by
 * their caller, which is their return address. The fields named *_slot index the site's slots.
 */
struct action {
	enum action_kind kind;
	struct condition condition;
	int condition_slot;
	int stack_slot;
	int64_t stack_delta; /* position = stack slot + this */
	int caller_slot;
	int value_slot; /* return: the result; jump: the target, or NO_SLOT */

	struct traced *traced;	/* enter */
	uint64_t owner_vaddr;	/* jump, return: the function that it leaves; 0 if several do */
	uint64_t target_vaddr;	/* jump: where to, if it is direct */
	bool is_followed;	/* jump: the exits of its target are probed */
	struct range inside[2]; /* jump: a target in these is no exit */
};

struct site {
	struct binary *binary;
	uint64_t vaddr;
	enum probe_cost cost;
	VECTOR(struct slot) slots;
	VECTOR(struct action) actions;
	bool is_defined; /* in the kernel, so its slots are final */
	bool is_refused;
};

typedef VECTOR(struct site *) site_vector;

/* The slot that holds `fetch`, which is added if it is new. */
int site_slot(struct site *site, struct fetch fetch);

/* Keeps the actions in order. The result lasts until the next is added. */
struct action *site_add_action(struct site *site, struct action action);

void site_free(struct site *site);

static inline struct fetch fetch_register(int reg)
{
	return (struct fetch){ .reg = reg };
}

static inline struct fetch fetch_load(int reg, int64_t offset)
{
	return (struct fetch){ .reg = reg, .loads = 1, .offsets = { offset } };
}
