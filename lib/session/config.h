// SPDX-License-Identifier: GPL-2.0-or-later
/* What the user asked for. */
#pragma once

#include "engine/jump/jump.h"
#include "engine/uprobe/uprobe.h"
#include "pattern/pattern.h"
#include "plan/plan_options.h"
#include "process/launch.h"
#include "process/proc.h"
#include "view/view.h"

enum mode {
	MODE_TRACE,
	MODE_LIST,
	MODE_VARIABLES,
	MODE_LINES,
	MODE_DRY_RUN,
	MODE_BACKTRACE,
	MODE_CLEANUP,
	MODE_HELP,
	MODE_VERSION,
};

enum engine_choice {
	ENGINE_AUTO,
	ENGINE_UPROBE,
	ENGINE_JUMP
};

enum {
	DEFAULT_MAX_FUNCTIONS = 20000,
	DEFAULT_MAX_JUMP_FUNCTIONS = 200000,
	DEFAULT_STRING_LIMIT = 256
};

struct config {
	enum mode mode;
	pattern_vector patterns;
	pattern_vector exclusions;
	span_vector spans;

	/* The target: one of these. */
	struct launch launch; /* if it has an argv */
	pid_vector pids;
	VECTOR(char *) process_names; /* of -p, beside those */
	const char *file;
	const char *input_path; /* a saved trace; - is stdin */

	bool searches_libraries;
	bool traces_library_calls;
	bool wants_own_code;
	bool waits;
	enum when pretty; /* values.is_pretty has the outcome */
	struct value_options values;
	bool wants_stacks;
	bool wants_cpu;

	enum engine_choice engine; /* never ENGINE_AUTO in a session */
	bool could_jump;	   /* it is a run on uprobes that would also work with -j */
	struct uprobe_options uprobe;
	enum returns_choice returns;
	bool ignores_children;
	bool wants_children;	   /* of -p: those that exist already */
	uint64_t max_overhead_ppm; /* of a CPU; 0 for no limit */
	uint64_t max_functions;
	uint64_t buffer_size; /* 0 for the default */
	uint64_t duration_ns; /* 0 for no limit */

	const char *output_path;
	struct view_options view;
	bool is_quiet;
	bool is_verbose;
};

static inline bool config_attaches(const struct config *config)
{
	return config->pids.count || config->process_names.count;
}

/* Whether anything is to be unwound: the stacks of calls, or samples. */
static inline bool config_has_stacks(const struct config *config)
{
	return config->wants_stacks || config->uprobe.profile_hz;
}

/* With --help or --version, the other options do not matter. */
static inline bool config_is_about_utrace(const struct config *config)
{
	return config->mode == MODE_HELP || config->mode == MODE_VERSION;
}
