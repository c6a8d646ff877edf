// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns records into a balanced stream of entries and exits. It touches nothing outside itself. */
#pragma once

#include "base/reporter.h"
#include "engine/record.h"
#include "pattern/pattern.h"
#include "plan/give_up.h"

struct calls;

struct calls_options {
	uint64_t start_ns; /* the time of the records' clock at which the trace begins */
	bool wants_exits;
	bool wants_cpu; /* the records include context switches */
	/* Whether the process has this address mapped now; true if it has gone. May be NULL. */
	bool (*is_mapped)(pid_t pid, uint64_t address);
	struct reporter *reporter; /* NULL is silent */
	/* Those of --within, or NULL. Their calls cannot wait for a condition on the result. */
	const pattern_vector *scopes;
	bool uses_uprobes; /* so a message may suggest their options */
};

/* The sink stays the caller's. */
struct calls *calls_new(struct calls_options options, struct sink *sink);
void calls_free(struct calls *calls);

/* Records come in time order. False for a hit of an auxiliary site that was for another caller. */
bool calls_add(struct calls *calls, const struct record *record);

/* Auxiliary probes are withdrawn at this time, which is later than any record so far. */
void calls_expect_switch(struct calls *calls, uint64_t time_ns);

/* Likewise, with functions and hooks too. The functions' open calls end, and that is said. */
void calls_expect_given_up(struct calls *calls, const struct give_up *give_up, uint64_t time_ns);

const tail_caller_vector *calls_tail_callers(const struct calls *calls);

/* Whether the process has been in the trace, and has not ended. */
bool calls_has_process(const struct calls *calls, pid_t pid);

/* The function of the thread's innermost open call, or NULL. */
const struct function *calls_innermost(const struct calls *calls, pid_t pid, pid_t tid);

void calls_add_death(struct calls *calls, pid_t pid, const char *signal);

/* No record is left from before this time. */
void calls_advance(struct calls *calls, uint64_t time_ns);

/* Ends the calls that are still open. `lost` is the ring's total. */
void calls_finish(struct calls *calls, uint64_t lost);
