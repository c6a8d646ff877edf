// SPDX-License-Identifier: GPL-2.0-or-later
/* The part of a plan that concerns one file, for this folder only. */
#pragma once

#include "plan/place.h"
#include "plan/plan.h"

struct object {
	struct plan *plan;
	struct binary *binary;
	/* All by address. */
	struct map sites;   /* the newest site there */
	struct map planned; /* the matches that have been dealt with */
	struct map exits;   /* an instruction that leaves a function -> the site that sees it */
};

struct object *object_of(struct plan *plan, struct binary *binary);
void object_free(struct object *object);

/* The site at an instruction, to add to. It is a new one if the last is in the kernel already. */
struct site *object_site(struct object *object, const struct instruction *instruction);

/* Adds an action that knows its condition, and the position and caller of its frame. */
struct action *object_add_action(struct site *site, const struct place *place,
				 enum action_kind kind);
