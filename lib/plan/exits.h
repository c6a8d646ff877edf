// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Probes on a function's returns and tail calls, and on those of the functions that it jumps to.
 * For this folder only.
 */
#pragma once

#include "plan/file_plan.h"

/* Which exits to probe. A loop back to the entry is needed even to count entries. */
enum exit_set {
	EXITS_LOOPS,
	EXITS_ALL,
	EXITS_AUXILIARY, /* all but the loops, of a function that is not traced itself */
};

/* Where the exits' probes would go, as an array for the caller to free; or NULL and the reason. */
struct place *exits_place(struct file_plan *file, const struct cfg *cfg, enum exit_set set,
			  struct error *err);

void exits_plant(struct file_plan *file, const struct cfg *cfg, enum exit_set set,
		 const struct place *places);

/* Sees to it that the exits of a function, and of all that it jumps to, are probed. */
const struct probed_exits *exits_probe(struct file_plan *file, uint64_t vaddr);

/* Whether that would see every return, with no jump to unknown code on the way. */
bool exits_can_probe(struct file_plan *file, uint64_t vaddr);

typedef VECTOR(const struct probed_exits *) probed_exits_vector;

/* Adds the probed exits of a function, and of each that its tail calls lead to. */
void exits_list_chain(const struct file_plan *file, uint64_t vaddr, probed_exits_vector *out);

/* Sees its returns by a uretprobe instead. The function must leave only by returning. */
void exits_plant_uretprobe(struct file_plan *file, const struct cfg *cfg,
			   const struct place *entry);
