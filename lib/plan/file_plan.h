// SPDX-License-Identifier: GPL-2.0-or-later
/* The part of a plan that concerns one file, for this folder only. */
#pragma once

#include "plan/placement.h"
#include "plan/plan.h"

/* One exit of a function: a site at which it leaves, or else a function that it jumps to. */
struct way_out {
	struct site *site;
	uint64_t target_vaddr;
	const struct way_out *next;
};

/* How much is seen of the ways out of a function. */
struct coverage {
	struct period *period; /* while its exits are probed; NULL if they cannot be */
	bool is_auxiliary;     /* it is not traced itself */
	bool has_leak;	       /* it, or one that it jumps to, can leave for unknown code */
	const struct way_out *ways_out;
};

struct object {
	struct plan *plan;
	struct binary *binary;
	struct arena arena;
	bool has_marks;
	bool lacks_split_dwarf; /* and the user has been told */
	struct traced *cause;	/* the function that sites are now being added for */

	struct map planned_points; /* by match_key() */

	/* All by address. */
	struct map sites;     /* the newest site there */
	struct map wanted;    /* the matches that are still to be planned */
	struct map planned;   /* the matches that have been dealt with */
	struct map points;    /* a probe does not slide across one */
	struct map exits;     /* an instruction that leaves a function -> the site that sees it */
	struct map coverages; /* of functions */
	struct map verdicts;  /* of functions, on uretprobes */
	struct map leaking;   /* functions whose callers are still to get landings -> the cause */
	struct map landings;  /* return addresses at which a return is seen, or never comes */
	struct map callees;   /* the slot of an import that needs no landings -> struct callee */
};

struct object *object_of(struct plan *plan, struct binary *binary);
void object_free(struct object *object);

/* One that lasts for the whole run, unless it is changed. */
struct period *object_new_period(struct object *object);

/* What every probe in this file needs, for a function at this address. */
struct needs object_needs(const struct object *object, uint64_t vaddr);

/* The same, for a probe at which a result is read. */
struct needs object_result_needs(const struct object *object, uint64_t vaddr);

/* Adds a function to those that are reported, and makes it the cause of the next sites. */
struct traced *object_add_traced(struct object *object, const char *name, struct range vaddrs,
				 const struct capture *capture);

/* The site at an instruction, to add to. It is a new one if the last is armed already. */
struct site *object_site(struct object *object, const struct instruction *instruction);

/* A uretprobe, at an instruction where the stack is as it was at the entry. */
struct site *object_uretprobe_site(struct object *object, const struct instruction *instruction);

/* Adds an action that knows its condition, and the position and caller of its frame. */
struct action *object_add_action(struct object *object, struct site *site,
				 const struct place *place, enum action_kind kind);
