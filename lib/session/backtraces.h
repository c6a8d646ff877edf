// SPDX-License-Identifier: GPL-2.0-or-later
/* --backtrace: a run that takes the stack of every thread once. It needs no engine. */
#pragma once

#include "process/target.h"
#include "session/address_space.h"
#include "session/config.h"

struct backtraces {
	const struct config *config;
	struct target target;
	struct mapped_files files;
	struct address_spaces address_spaces;
	struct sink *view;
	struct output output;
	struct tally tally;
	uint64_t start_ns;
	uint64_t last_ns; /* of the last event, from the start */
	uint64_t shown;
};

/* Leaves the target alone again, and the lines in the output. Close it either way. */
bool backtraces_take(struct backtraces *run, const struct config *config, struct reporter *reporter,
		     struct error *err);

/* Waits until the output takes some, or `wake_fd` is readable. False when nothing is left. */
bool backtraces_write(struct backtraces *run, int wake_fd);

/* False if anything could not be written. */
bool backtraces_close(struct backtraces *run, struct error *err);
