// SPDX-License-Identifier: GPL-2.0-or-later
/* The stages that a record goes through: unwinding, pairing, the view and the output. */
#pragma once

#include "calls/calls.h"
#include "session/address_space.h"
#include "session/crashes.h"
#include "session/overhead.h"
#include "session/thread_names.h"
#include "view/view.h"

struct pipeline {
	const struct plan *plan;
	struct mapped_files *files;
	bool uses_uprobes;
	bool tells_of_threads; /* the view wants to know of their ends, and of execs */
	struct address_spaces address_spaces;
	struct overhead overhead;
	struct crashes crashes;
	struct thread_names thread_names;
	struct calls *calls; /* NULL until it has begun */
	struct sink *view;
	struct output output;
	struct tally tally;
	uint64_t samples;
	uint64_t latest_ns; /* of the last record */
};

void pipeline_init(struct pipeline *pipeline, const struct plan *plan, const struct target *target,
		   struct mapped_files *files, bool uses_uprobes);

/* Stacks are to be unwound. Call it before the first hit, once the roots' mappings are followed. */
void pipeline_expect_stacks(struct pipeline *pipeline, const struct target *target);

/* Once the output is open. The times are of the start, by the records' clock and in Unix time. */
void pipeline_begin(struct pipeline *pipeline, const struct view_options *view, uint64_t start_ns,
		    uint64_t epoch_ns);

/* As calls_add(). */
bool pipeline_add(struct pipeline *pipeline, struct record *record);

/* After some records. None is left from before this time, which may be 0. */
void pipeline_advance(struct pipeline *pipeline, uint64_t time_ns);

/* No record is left. `lost` is the engine's total. */
void pipeline_finish(struct pipeline *pipeline, uint64_t stop_ns, uint64_t lost);

void pipeline_free(struct pipeline *pipeline);
