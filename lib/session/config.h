// SPDX-License-Identifier: GPL-2.0-or-later
/* What the user asked for. */
#pragma once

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
	MODE_CLEANUP,
	MODE_HELP,
	MODE_VERSION,
};

enum {
	DEFAULT_MOST_FUNCTIONS = 20000,
	DEFAULT_STRING_LIMIT = 256
};

enum ring_choice {
	RING_AUTO,
	RING_FTRACE,
	RING_PERF
};

struct config {
	enum mode mode;
	pattern_vector patterns;
	pattern_vector exclusions;

	/* The target: one of these. */
	struct launch launch; /* if it has an argv */
	pid_vector pids;
	const char *file;
	const char *input_path; /* a saved trace; - is stdin */

	bool searches_libraries;
	bool traces_library_calls;
	bool waits;
	VECTOR(const char *) kernel_events;
	struct value_options values;
	bool wants_stacks;
	uint64_t profile_hz; /* 0 for no samples */

	enum ring_choice ring;
	enum returns_choice returns;
	bool ignores_children;
	uint64_t most_functions;
	uint64_t buffer_size; /* 0 for the default */
	uint64_t duration_ns; /* 0 for no limit */

	const char *output_path;
	struct view_options view;
	bool is_quiet;
	bool is_verbose;
};
