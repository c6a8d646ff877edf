// SPDX-License-Identifier: GPL-2.0-or-later
/* One run of utrace: it wires the stages together, and takes them through their phases. */
#pragma once

#include "calls/calls.h"
#include "engine/uprobe/ring.h"
#include "engine/uprobe/site_watch.h"
#include "match/search.h"
#include "plan/plan.h"
#include "process/target.h"
#include "session/address_space.h"
#include "session/config.h"
#include "session/crashes.h"
#include "session/late_load.h"
#include "session/overhead.h"
#include "session/pruning.h"
#include "session/reclaim.h"
#include "session/replaced_files.h"

enum phase {
	PHASE_TRACING,
	PHASE_DRAINING, /* the probes are out, and their last records are being read */
	PHASE_WRITING,	/* the kernel is clean, and the last lines are being written */
	PHASE_WAITING,	/* for the program that utrace started */
	PHASE_OVER,
};

struct session {
	const struct config *config;
	struct reporter *reporter;
	enum phase phase;

	struct target target;
	struct search search;
	struct plan plan;
	size_t defined_sites; /* how many of the plan's are in the kernel */
	struct late_load late_load;
	struct site_watch site_watch;
	struct replaced_files replaced_files;
	struct reclaim reclaim;
	struct crashes crashes;
	struct tracepoints tracepoints;
	struct instance *instance;
	struct probes probes;
	struct ring *ring;
	struct address_spaces address_spaces;
	struct overhead overhead;
	struct pruning pruning;
	struct calls *calls;
	struct sink *view;
	struct output output;
	struct tally tally;
	uint64_t samples;

	uint64_t start_ns;
	uint64_t stop_ns;    /* no later record is reported */
	bool is_past_loader; /* the search has had the program's libraries loaded */
	bool has_backlog;
	bool has_failed; /* after the start; the cause has been reported */
};

/* Finds the functions, with a program held before its own code. Close the session either way. */
bool session_open(struct session *session, const struct config *config, struct reporter *reporter,
		  struct error *err);

/* Plants the probes and lets the program go; or, for a listing, makes its lines. */
bool session_start(struct session *session, struct error *err);

/* Waits until there is work, or `wake_fd` is readable, and does a little. */
void session_step(struct session *session, int wake_fd);

/* Ends the tracing. Further steps drain it and wait for the program. */
void session_stop(struct session *session);

/* In any phase: leaves nothing in the kernel, and does not wait for the program. */
void session_close(struct session *session);
