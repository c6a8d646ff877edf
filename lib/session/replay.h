// SPDX-License-Identifier: GPL-2.0-or-later
/* -i: a run whose events come from a saved trace. It needs neither root nor the kernel. */
#pragma once

#include "session/config.h"
#include "session/replay_symbols.h"
#include "values/request.h"
#include "json/read.h"

struct replay {
	const struct config *config;
	struct reporter *reporter;
	const char *name;
	int fd; /* -1 once the reading has ended */
	struct replay_symbols symbols;
	struct json_reader *reader;
	struct request request; /* --if, --by and --total */
	struct sink *stages;
	struct output output;
	struct tally tally;
	uint64_t added_exits;
	bool has_emptied_output;
	bool is_over;
	bool has_failed; /* after the opening; the cause has been reported */
};

/* Close it either way. */
bool replay_open(struct replay *replay, const struct config *config, struct reporter *reporter,
		 struct error *err);

/* Waits until there is work, or `wake_fd` is readable, and does a little. */
void replay_step(struct replay *replay, int wake_fd);

/* Has the summary of what has been read so far written. */
void replay_report(struct replay *replay);

/* Ends the trace where it is. Further steps write the rest of the output. */
void replay_stop(struct replay *replay);

void replay_close(struct replay *replay);
