// SPDX-License-Identifier: GPL-2.0-or-later
/* Messages and the progress line, on stderr. */
#pragma once

#include "base/reporter.h"
#include "config.h"
#include "signals.h"

struct console {
	struct reporter reporter;
	enum report_level most_verbose;
	struct signals *signals;	/* these cancel long work */
	const struct session *starting; /* the one whose start is in progress, or NULL */
	uint64_t next_check_ns;
	uint64_t next_progress_ns;
	bool has_progress_line;
};

void console_init(struct console *console, const struct config *config, struct signals *signals);

/* Writes one line, whatever bytes the text has. */
void console_say(const char *text);

/* Erases the progress line, which comes back only for more work that takes long. */
void console_end_progress(struct console *console);
