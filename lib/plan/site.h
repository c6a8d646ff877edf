// SPDX-License-Identifier: GPL-2.0-or-later
/* A probe: where it is, what the engine fetches there, and what a hit means. */
#pragma once

#include "arch/arch.h"
#include "base/map.h"
#include "binary/binary.h"
#include "plan/capabilities.h"
#include "trace/event.h"
#include "values/capture.h"

/*
 * The times of the records for which some probes can be relied on: the exits of one function, or
 * one landing. See auxiliary.h.
 */
struct period {
	uint64_t from_ns;
	uint64_t until_ns;
	bool is_withdrawn; /* until_ns is set, or is about to be */
};

static inline bool period_has(const struct period *period, uint64_t time_ns)
{
	return period && time_ns >= period->from_ns && time_ns < period->until_ns;
}

/* A function whose calls are reported, or a point that is. */
struct traced {
	struct function function;
	struct binary *binary;
	struct range vaddrs;
	const struct capture *capture;
	/* Of an import: while its return is seen without a landing, or never comes; or NULL. */
	const struct period *library_exits;
	enum point_kind point_kind;
	bool may_be_filtered; /* the engine may drop its entries without confusing the pairing */
	bool has_returns;     /* they are probed */
	bool has_uretprobe;
	bool may_restart; /* a leaf, whose entry probe fires again after a handled fault */
	bool is_import;	  /* it is in another file, and is seen from its callers in this one */
	bool is_seen_in_library; /* an import whose returns were planned at its own exits */
	bool is_part;		 /* a call from the earlier part of its function is no new call */
	bool is_outermost;	 /* it runs once in a process */
	bool is_dropped;	 /* one of its probes was refused */
	uint64_t dropped_ns;	 /* the records before this time still count */
};

static inline bool traced_is_dropped_at(const struct traced *traced, uint64_t time_ns)
{
	return traced->is_dropped && time_ns >= traced->dropped_ns;
}

/* At one site, actions happen in this order; of one kind, the deepest frame's comes first. */
enum action_kind {
	ACTION_RETURN_SITE, /* a call has returned to here */
	ACTION_CATCH,	    /* the frames from this position down are dead */
	ACTION_ENTER,
	ACTION_POINT,
	ACTION_HOOK,
	ACTION_LOOP,	/* the next hit of the entry probe is no new call */
	ACTION_JUMP,	/* the function leaves, and another will return for it */
	ACTION_JUMP_IN, /* this instruction enters an import */
	ACTION_CALL,	/* likewise, and will return to the next one */
	ACTION_RETURN,
};

/* Whether it begins a call or is a point, and so has a `traced`. */
static inline bool action_reports(enum action_kind kind)
{
	return kind == ACTION_ENTER || kind == ACTION_POINT || kind == ACTION_JUMP_IN ||
	       kind == ACTION_CALL;
}

enum runtime_hook {
	HOOK_FIBER, /* a stack is set up, whose start and size are fetched */
	HOOK_SIGNAL_STACK,
	HOOK_SWITCH, /* to another stack */
	HOOK_THREAD_EXIT,
	HOOK_CANCEL,
	HOOK_CATCH,
	HOOK_LAST_CATCH, /* all the frames of the stack are dead */
};

/*
 * Frames are told apart by their position, which is the stack pointer at their entry, and by
 * their caller, which is their return address. The fields named *_slot index the site's slots.
 */
struct action {
	enum action_kind kind;
	struct branch_condition condition;
	int condition_fetch;
	int stack_fetch;
	int64_t stack_delta; /* position = stack slot + this */
	int caller_fetch;
	int value_fetch; /* jump: the target; mark: an address; or NO_FETCH */
	int second_fetch;
	bool is_guarded; /* it happens only if the two guard slots are equal */
	int guard_fetches[2];
	enum runtime_hook hook;

	struct traced *traced; /* what it enters, or the point */
	/* For each fetch of its entry recipe, or NO_FETCH; NULL if none can be trusted here. */
	const int *entry_fetches;
	uint64_t owner_vaddr;	/* jump, return: the function that it leaves; 0 if several do */
	uint64_t target_vaddr;	/* jump: where to, if direct; call, landing: the return address */
	int64_t height;		/* jump, return: as in struct cfg_exit */
	struct range inside[2]; /* jump: a target in these is no exit */

	const struct period *target_exits; /* jump: while its target's exits are probed; or NULL */
	bool follows_own_call;	 /* landing: the call before it is of the function that it serves */
	struct period *lifetime; /* NULL unless the action is auxiliary */
};

/* Where a site in Go code has the fields of runtime.g. */
struct goroutine_fetches {
	int address_fetch;
	int id_fetch;
	int low_fetch; /* the bounds of its stack */
	int high_fetch;
};

struct site {
	uint32_t index; /* in the plan */
	struct binary *binary;
	uint64_t vaddr;
	uint64_t hit_ns; /* the least that a hit costs the target */
	bool is_uretprobe;
	bool has_stack; /* its hits come with the call stack */
	bool is_go;
	struct goroutine_fetches goroutine;
	const struct traced *cause;	/* the first function that needed it, or NULL */
	const struct map *return_sites; /* in its file: a watched return address -> its period */
	VECTOR(struct fetch) fetches;
	uint64_t semaphore_vaddr; /* of a USDT probe: it is raised while the probe is in; or 0 */
	struct fetch_budget budget;
	VECTOR(struct action) actions;
	bool is_defined; /* in the kernel, so its slots are final */
	bool is_refused;
};

typedef VECTOR(struct site *) site_vector;

/* The slot that holds `fetch`, which is added if it is new. */
int site_add_fetch(struct site *site, struct fetch fetch);

/* The same, for a fetch that can be done without: NO_FETCH if the record has no room. */
int site_try_fetch(struct site *site, struct fetch fetch, const struct capabilities *capabilities);

/* NO_FETCH if the site does not make this fetch. */
int site_find_fetch(const struct site *site, const struct fetch *fetch);

/* What the engine may test in order to drop a hit, or NULL. It is in the first action's terms. */
const struct filter *site_filter(const struct site *site);

/* For a site whose every hit is needed: a filter that those hits pass whose stack is; or NULL. */
const struct filter *site_stack_filter(const struct site *site);

/* Whether all its actions are auxiliary, so that it can be given up. */
bool site_is_auxiliary(const struct site *site);

/* Whether it has been, or is being, given up. */
bool site_is_withdrawn(const struct site *site);

/* Keeps the actions in order. The result lasts until the next is added. */
struct action *site_add_action(struct site *site, struct action action);

void site_free(struct site *site);
