// SPDX-License-Identifier: GPL-2.0-or-later
/* A site: where its probe is, what the engine fetches there, and what a hit means. */
#pragma once

#include "arch/arch.h"
#include "base/map.h"
#include "binary/binary.h"
#include "plan/capabilities.h"
#include "trace/event.h"
#include "values/capture.h"

/*
 * The times of the records for which some probes can be relied on: the exits of one function, or
 * one return site. See auxiliary.h.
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
	/* Of an import: while its return is seen without a return site, or never comes; or NULL. */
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
	bool is_dropped;	 /* one of its probes was refused, or it cost too much */
	uint64_t dropped_ns;	 /* the records before this time still count */
};

typedef VECTOR(const struct traced *) traced_vector;

static inline bool traced_is_dropped_at(const struct traced *traced, uint64_t time_ns)
{
	return traced->is_dropped && time_ns >= traced->dropped_ns;
}

enum action_kind {
	ACTION_RETURN_SITE, /* a call has returned to here */
	ACTION_CATCH,	    /* the frames from this position down are dead */
	ACTION_ENTER,
	ACTION_POINT,
	ACTION_HOOK,	/* see runtime_hooks.h */
	ACTION_LOOP,	/* the next hit of the entry probe is no new call */
	ACTION_JUMP,	/* the function leaves, and another will return for it */
	ACTION_JUMP_IN, /* this instruction enters an import */
	ACTION_CALL,	/* likewise, and will return to the next one */
	ACTION_RETURN,
};

/* Whether it begins a call or is a point, and so has an `entry`. */
static inline bool action_reports(enum action_kind kind)
{
	return kind == ACTION_ENTER || kind == ACTION_POINT || kind == ACTION_JUMP_IN ||
	       kind == ACTION_CALL;
}

/* Whether a function leaves its code there, so that it has an `exit`. */
static inline bool action_leaves(enum action_kind kind)
{
	return kind == ACTION_LOOP || kind == ACTION_JUMP || kind == ACTION_RETURN;
}

enum runtime_hook {
	HOOK_FIBER, /* a stack is set up, whose start and size are fetched */
	HOOK_SIGNAL_STACK,
	HOOK_SWITCH, /* to another stack */
	HOOK_THREAD_EXIT,
	HOOK_CANCEL,
	HOOK_THROW, /* its action is ACTION_CATCH too */
	HOOK_CATCH,
	HOOK_LAST_CATCH, /* all the frames of the stack are dead */
	HOOK_UNCAUGHT,	 /* the same, and a panic is why */
};

/* Here and below, a field named *_fetch is an index into the site's fetches, or NO_FETCH. */
struct entry_action {
	const struct traced *traced; /* what it enters, or the point */
	/* The index of each fetch of its capture's entry; NULL if none can be trusted here. */
	const int *fetches;
	uint64_t return_vaddr; /* of ACTION_CALL */
};

struct exit_action {
	uint64_t owner_vaddr;	      /* the function that it leaves; 0 if several do */
	int64_t height;		      /* as in struct cfg_exit */
	const struct traced *looping; /* of ACTION_LOOP: the function whose entry comes next */
	struct {
		uint64_t target_vaddr;		   /* if it is direct */
		int target_fetch;		   /* if it is indirect */
		struct range inside[2];		   /* a target in these is no exit */
		const struct period *target_exits; /* while they are probed; or NULL */
	} jump;					   /* of ACTION_JUMP */
};

struct return_site_action {
	uint64_t return_vaddr;
	uint64_t callee_vaddr;	    /* of the call before it, if that is direct */
	const struct traced *cause; /* the first function that needed it */
	bool follows_own_call;	    /* the call before it is of the function that it serves */
};

struct hook_action {
	enum runtime_hook kind;
	uint64_t return_vaddr; /* if it is in the hooked function's caller; otherwise 0 */
	int start_fetch;       /* of the stack that is being set up */
	int size_fetch;
	const struct fetch_plan *exception; /* shows what is thrown or caught; or NULL */
};

/*
 * One thing that a hit means. Frames are told apart by their position, which is the stack pointer
 * at their entry, and by their caller, which is their return address.
 */
struct action {
	enum action_kind kind;
	int stack_fetch;
	int64_t stack_delta; /* position = the fetched stack pointer + this */
	int caller_fetch;

	/* It happens only if the branch condition holds, and the two guards are equal. */
	struct branch_condition condition;
	int condition_fetch;
	bool is_guarded;
	int guard_fetches[2];
	const struct period *lifetime; /* NULL unless the action is auxiliary */

	union {
		struct entry_action entry; /* see action_reports() */
		struct exit_action exit;   /* see action_leaves() */
		struct return_site_action return_site;
		struct hook_action hook; /* ACTION_HOOK and ACTION_CATCH */
	};
};

/* What it reports, or NULL. */
static inline const struct traced *action_traced(const struct action *action)
{
	return action_reports(action->kind) ? action->entry.traced : NULL;
}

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
	bool is_sealed; /* an engine has it, so its actions and fetches are final */
	bool is_refused;
};

typedef VECTOR(const struct site *) site_vector;

/* The index of `fetch`, which is added if it is new. */
int site_add_fetch(struct site *site, struct fetch fetch);

/*
 * The same, for a fetch that can be done without: NO_FETCH if the record has no room, or for a
 * global at a uretprobe, whose pc is the caller's.
 */
int site_try_fetch(struct site *site, struct fetch fetch, const struct capabilities *capabilities);

/* NO_FETCH if the site does not make this fetch. */
int site_find_fetch(const struct site *site, const struct fetch *fetch);

/* What the site reports, if that is all that it does; or NULL. */
const struct traced *site_sole_traced(const struct site *site);

/* What the engine may test in order to drop a hit, or NULL. It is in the first action's terms. */
const struct filter *site_filter(const struct site *site);

/* For a site whose every hit is needed: only the hits that pass this need a stack. Or NULL. */
const struct filter *site_stack_filter(const struct site *site);

/* The period of an ACTION_RETURN_SITE, auxiliary or not; NULL for any other action. */
struct period *site_return_period(const struct site *site, const struct action *action);

/* Whether it sees exceptions, or changes of stack: see runtime_hooks.h. */
bool site_has_hook(const struct site *site);

/* Whether all its actions are auxiliary, so that it can be given up. */
bool site_is_auxiliary(const struct site *site);

/* Whether it has been, or is being, given up. */
bool site_is_withdrawn(const struct site *site);

/*
 * Keeps the actions in the order in which they happen.
 * The result lasts until the next is added.
 */
struct action *site_add_action(struct site *site, struct action action);

void site_free(struct site *site);
