// SPDX-License-Identifier: GPL-2.0-or-later
/* Messages and the progress line, on stderr, and the screen of --top that they may share. */
#pragma once

#include "base/reporter.h"
#include "screen.h"
#include "session/config.h"
#include "signals.h"
#include "view/output.h"

/* How long stderr may take nothing before it counts as stalled. */
#define CONSOLE_PATIENCE_MS 250

struct console {
	struct reporter reporter;
	struct output output; /* stderr, with what it has not taken yet */
	struct screen screen;
	enum report_level most_verbose;
	struct signals *signals;	/* these cancel long work */
	const struct session *starting; /* the one whose start is in progress, or NULL */
	uint64_t next_check_ns;
	uint64_t next_progress_ns;
	bool has_progress_line;
	bool is_stalled;
};

void console_init(struct console *console, const struct config *config, struct signals *signals);

/* For --top. NULL if the tables are to be written one after the other instead. */
struct display *console_open_display(struct console *console, const struct config *config);

/* Waits until stderr has taken every message, or a second signal has come. */
void console_drain(struct console *console);
void console_close(struct console *console);

/* Writes one line, whatever bytes the text has. It may block, so it is not for blocked signals. */
void console_say(const char *text);

/* The same, but a signal ends the wait, and the line is kept for later. */
void console_print(struct console *console, const char *text);

/* Erases the progress line, which comes back only for more work that takes long. */
void console_end_progress(struct console *console);
