// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Probes on the instructions by which a function leaves, and on those of the functions that it
 * jumps to. For this folder only.
 */
#pragma once

#include "plan/object.h"

/* Which exits to probe. A loop back to the entry is needed even to count entries. */
enum exit_set {
	EXITS_LOOPS,
	EXITS_ALL
};

/* Where the exits' probes would go, as an array for the caller to free; or NULL and the reason. */
struct place *exits_place(struct object *object, const struct body *body, enum exit_set set,
			  struct error *err);

void exits_plant(struct object *object, const struct body *body, enum exit_set set,
		 const struct place *places);

/* Covers the function with a uretprobe instead. It must leave only by returning. */
void exits_plant_uretprobe(struct object *object, const struct body *body,
			   const struct place *entry);
