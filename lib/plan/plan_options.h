// SPDX-License-Identifier: GPL-2.0-or-later
/* What shapes a plan: the user's choices, the engine and the target. */
#pragma once

#include <stdint.h>

#include "base/vector.h"
#include "plan/capabilities.h"

enum returns_choice {
	RETURNS_AUTO,
	RETURNS_SITES,
	RETURNS_URETPROBE
};

struct value_options {
	VECTOR(const char *) expressions;
	VECTOR(const char *) after_expressions; /* read at the return */
	VECTOR(const char *) conditions;	/* all must hold */
	VECTOR(const char *) declarations;	/* of --proto: C, or the name of a file */
	VECTOR(const char *) groups;		/* of --by, but for `stack` */
	VECTOR(const char *) totals;
	bool has_spans;
	bool has_no_args;
	bool is_pretty;
	bool are_unshown; /* the view shows no values, so only --if, --by and --total need any */
	uint64_t string_limit;
};

/* What this machine or this target makes unsafe. The engine finds out. */
struct hazards {
	const char *uretprobe; /* why RETURNS_AUTO must not use them in this run, or NULL */
	bool has_shadow_stack;
};

struct plan_options {
	const struct capabilities *capabilities;
	bool wants_returns;
	bool wants_stacks;
	bool could_jump; /* where uprobes fall short, a message may suggest -j */
	enum returns_choice returns;
	struct hazards hazards;
	size_t max_functions;
	const struct value_options *values;
};

struct error;
struct request;

/* Each parses into the request: those of --if, or those of --by and --total. */
bool value_options_add_conditions(const struct value_options *options, struct request *request,
				  struct error *err);
bool value_options_add_groupings(const struct value_options *options, struct request *request,
				 struct error *err);
