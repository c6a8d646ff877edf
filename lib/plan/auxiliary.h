// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An auxiliary probe sees the return of a traced call, in code that is not that call's alone: an
 * exit of the function that it jumps to or of a library's function, or a return site that other
 * paths lead to as well. It fires for everybody who runs that code, and only the run shows how
 * often.
 *
 * So these probes can be withdrawn. Return sites are planned at the call sites of the functions
 * that they served, and two times are named: the pairing relies on the old probes for the records
 * before the one, however late it reads them, and on the new ones from the other. The times are the
 * same, unless the old probes cost too much to wait for the new.
 */
#pragma once

#include "base/buffer.h"
#include "code/xrefs.h"
#include "plan/plan.h"

/* A return address that the trace has shown for a function that made a tail call. */
struct tail_caller {
	const struct traced *traced;
	uint64_t return_vaddr; /* in the function's own file, if anywhere */
};

typedef VECTOR(struct tail_caller) tail_caller_vector;

/* A zeroed one is empty. */
struct withdrawal {
	VECTOR(struct period *) ending;
	VECTOR(struct period *) beginning;
	traced_vector exposed; /* some of their calls may lose their results */

	/* The program's calls of the imports that relied on their libraries' exits. */
	struct binary *importer;
	struct map imports; /* GOT slot or PLT entry -> struct traced */
	xref_vector call_sites;
	size_t planned_count; /* how many of them have their return sites */
};

/* Adds the sites in libraries at which imports are seen to return, unless they are withdrawn. */
void auxiliary_list_library_exits(const struct plan *plan, site_vector *out);

/*
 * Withdraws the `sites`, which are auxiliary, with all that are of no use without them, and adds
 * the first sites that take their place to the plan. `seen` gives call sites that no scan can find.
 * The exits in libraries all go together: they are only a way to start quickly.
 */
void auxiliary_withdraw(struct plan *plan, const site_vector *sites, const tail_caller_vector *seen,
			struct withdrawal *out);

/* Adds some more of those sites. Returns whether that was the last of them. */
bool auxiliary_replace(struct plan *plan, struct withdrawal *withdrawal);

/* `time_ns` is on the records' clock. The old sites are on until then, and the new ones by then. */
void auxiliary_end(const struct withdrawal *withdrawal, uint64_t time_ns);
void auxiliary_begin(const struct withdrawal *withdrawal, uint64_t time_ns);

void withdrawal_free(struct withdrawal *withdrawal);

#define withdrawal_free_by_scope withdrawal_free

/* The rest is for this folder. False if the period is NULL, or is withdrawn already. */
bool withdrawal_end_period(struct withdrawal *withdrawal, struct period *period);

/* Withdraws all that relies on these refused sites, auxiliary or not. */
void auxiliary_withdraw_refused(struct plan *plan, const site_vector *sites,
				struct withdrawal *out);

/*
 * Lists the functions that jump to code whose exits are being withdrawn, and plans return sites for
 * them unless `seen` is NULL.
 */
void auxiliary_rescue(struct plan *plan, const tail_caller_vector *seen,
		      struct withdrawal *withdrawal);

/* Nothing is to rely on these refused sites, for any record that is still to be read. */
void auxiliary_refuse(struct plan *plan, const site_vector *sites);
