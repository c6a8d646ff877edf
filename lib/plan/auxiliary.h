// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An auxiliary probe sees the return of a traced call, in code that is not that call's alone: an
 * exit of the function that it jumps to or of a library's function, or a landing that other paths
 * lead to as well. It fires for everybody who runs that code, and only the run shows how often.
 *
 * So these probes can be withdrawn, in two steps. The first plans landings at the call sites of the
 * functions that they served. Once those are on, the second names a time: the pairing relies on the
 * old probes for the records before it, however late it reads them, and on the new ones after it.
 */
#pragma once

#include "base/buffer.h"
#include "plan/plan.h"

/* Where a call that went on by a tail call was seen to be from. */
struct tail_caller {
	struct traced *traced;
	uint64_t return_vaddr; /* in the function's own file, if anywhere */
};

typedef VECTOR(struct tail_caller) tail_caller_vector;

/* A zeroed one is empty. */
struct withdrawal {
	VECTOR(struct period *) ending;
	VECTOR(struct period *) beginning;
	VECTOR(const struct traced *) exposed; /* some of their calls may lose their results */
};

/*
 * Withdraws the `sites`, which are auxiliary, with all that are of no use without them, and adds
 * the sites that take their place to the plan. `seen` gives call sites that no scan can find.
 */
void auxiliary_withdraw(struct plan *plan, const site_vector *sites, const tail_caller_vector *seen,
			struct withdrawal *out);

/* `time_ns` is on the records' clock. The new sites are on by then, and the old ones still are. */
void auxiliary_switch(const struct withdrawal *withdrawal, uint64_t time_ns);

void withdrawal_free(struct withdrawal *withdrawal);

#define withdrawal_free_by_scope withdrawal_free

/* For this folder: nothing is to rely on these refused sites, auxiliary or not. */
void auxiliary_refuse(struct plan *plan, const site_vector *sites);
