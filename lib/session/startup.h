// SPDX-License-Identifier: GPL-2.0-or-later
/* From the command line to the first plan: the target is started or attached to, and searched. */
#pragma once

#include "session/arming.h"

/* Begin with the first four fields set and the rest zeroed. */
struct startup {
	const struct config *config;
	struct target *target;
	struct search *search;
	struct arming *arming;
	bool is_past_loader; /* the search has had the program's libraries loaded */
};

struct search_options startup_search_options(const struct config *config);

/* Gives the target the processes of -p as its roots. */
bool startup_attach(const struct config *config, struct target *target, struct mapped_files *files,
		    struct error *err);

/* Finds the functions, with a started program held before its own code. */
bool startup_search(struct startup *startup, struct error *err);

/* Plans them. For a trace, it adds the sites that are to be armed to `out`. */
bool startup_plan(struct startup *startup, site_vector *out, struct error *err);

/* The lines of -l, --vars, --lines or --dry-run. */
bool startup_list(const struct startup *startup, struct buffer *out, struct error *err);
