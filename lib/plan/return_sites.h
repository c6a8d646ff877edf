// SPDX-License-Identifier: GPL-2.0-or-later
/* Visits the instructions that call or jump to given addresses, for this folder only. */
#pragma once

#include "binary/imports.h"
#include "code/xrefs.h"
#include "plan/object.h"

struct use {
	const struct cfg *cfg;
	const struct instruction *instruction;
	uint64_t target;  /* a function, a PLT entry, or a slot */
	void *value;	  /* what `targets` has for it */
	int via_register; /* the slot was loaded into this, which may since hold another; or
			     NO_REGISTER */
};

typedef void use_fn(struct object *object, const struct use *use, void *context);

/* A target that is named in more than `limit` places is passed over. */
void call_sites_visit(struct object *object, const struct map *targets, size_t limit, use_fn *visit,
		      void *context);

/* The same for some of what xrefs_find() gave. */
void call_sites_visit_references(struct object *object, const struct map *targets,
				 const struct xref *references, size_t count, use_fn *visit,
				 void *context);

/* Whether the call is one of the traced function, or only may lead to it. */
enum landing_use {
	LANDING_ALWAYS,
	LANDING_SOMETIMES
};

/* Probes the place where a call returns to. False if that cannot be done. */
bool return_sites_add(struct object *object, const struct cfg *cfg, const struct instruction *call,
		      enum landing_use use);

/* The same for a return address that was seen in the trace, if it follows a call in this file. */
void return_sites_add_at(struct object *object, uint64_t return_vaddr);

/* Defining probes takes quadratic time, and a function can have thousands of callers. */
enum {
	MOST_LANDINGS = 64,
	MOST_REPLACING_LANDINGS = 1000 /* nobody waits for these */
};

/*
 * A tail call into a library or through a pointer goes where no exit is probed, but still returns
 * to its caller. This gives landings to the direct callers of object->leaking, and empties it.
 */
void return_sites_add_for_leaks(struct object *object, size_t limit);
