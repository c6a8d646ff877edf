// SPDX-License-Identifier: GPL-2.0-or-later
/* The part of a plan that concerns one file, for this folder only. */
#pragma once

#include "plan/placement.h"
#include "plan/plan.h"

/* One exit of a function: a site at which it leaves, or else a function that it jumps to. */
struct exit_edge {
	struct site *site;
	uint64_t target_vaddr;
	const struct exit_edge *next;
};

/* A function's exits, as far as they are probed. */
struct probed_exits {
	struct period *period;	 /* while its exits are probed; NULL if they cannot be */
	bool is_auxiliary;	 /* it is not traced itself */
	bool needs_return_sites; /* it, or one that it jumps to, can leave for unknown code */
	const struct exit_edge *edges;
};

struct file_plan {
	struct plan *plan;
	struct binary *binary;
	struct arena arena;
	bool has_runtime_hooks;
	bool reads_global_at_return; /* of any function */
	bool lacks_split_dwarf;	     /* and the user has been told */
	struct traced *cause;	     /* the function that sites are now being added for */

	struct map planned_points; /* by match_key() */

	/* All by address. */
	struct map sites;    /* the newest site there */
	struct map wanted;   /* the matches that are still to be planned */
	struct map captures; /* the values of those, once they are resolved */
	struct map planned;  /* the matches that have been dealt with */
	struct map points;   /* a probe does not slide across one */
	struct map exits;    /* an instruction that leaves a function -> the site that sees it */
	struct map probed_exits; /* of functions */
	struct map proofs;	 /* that a uretprobe on a function is safe, or why not */
	struct map return_sites; /* where a return is seen, or never comes -> struct period */
	/* A function whose callers are still to get return sites -> the cause. */
	struct map pending_callees;
	/* The GOT slot of an import that needs no return sites -> struct probed_import. */
	struct map probed_imports;
};

struct file_plan *file_plan_of(struct plan *plan, struct binary *binary);
void file_plan_free(struct file_plan *file);

/* One that lasts for the whole run, unless it is changed. */
struct period *file_plan_new_period(struct file_plan *file);

/* The constraints on every probe in this file, for a function at this address. */
struct constraints file_plan_constraints(const struct file_plan *file, uint64_t vaddr);

/* The same, for a probe at which a result is read. */
struct constraints file_plan_result_constraints(const struct file_plan *file, uint64_t vaddr);

/* Adds a function to those that are reported, and makes it the cause of the next sites. */
struct traced *file_plan_add_traced(struct file_plan *file, const struct match *match,
				    struct range vaddrs, const struct capture *capture);

/* The site at an instruction, to add to. It is a new one if the last is armed already. */
struct site *file_plan_site(struct file_plan *file, const struct instruction *instruction);

/* A uretprobe, at an instruction where the stack is as it was at the entry. */
struct site *file_plan_uretprobe_site(struct file_plan *file,
				      const struct instruction *instruction);

/* Adds an action that knows its condition, and the position and caller of its frame. */
struct action *file_plan_add_action(struct file_plan *file, struct site *site,
				    const struct place *place, enum action_kind kind);
