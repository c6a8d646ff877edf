// SPDX-License-Identifier: GPL-2.0-or-later
/* Probes on the instructions by which a function leaves, for this folder only. */
#pragma once

#include "plan/object.h"

/* Which exits to probe. A loop back to the entry is needed even to count entries. */
enum exit_set {
	EXITS_LOOPS,
	EXITS_ALL
};

/* Probes all of the set or, giving the reason, none. */
bool exits_plant(struct object *object, const struct body *body, enum exit_set set,
		 struct error *err);
