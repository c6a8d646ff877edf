// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The terminal under --top. Tables are drawn on its alternate screen, which is left for each
 * message, for a stop and at the end, so the normal screen has all that was said. No mode of the
 * terminal is changed.
 */
#pragma once

#include <sys/ioctl.h>

#include "view/output.h"
#include "view/summary.h"

/* A zeroed one is not in use, and does nothing. */
struct screen {
	struct display display;
	struct output output;
	struct buffer forms[DISPLAY_FORMS];
	size_t form;	       /* it only goes up until a resize, so that the columns hold still */
	struct buffer message; /* the latest */
	struct winsize size;
	bool is_open;
	bool is_entered;
	bool is_stale;
	bool was_seen;
};

/* `path` is as for output_open(). False if that is no terminal that can be drawn on. */
bool screen_open(struct screen *screen, const char *path);

/* Draws again if the table or the size has changed, or the screen was left. It never waits. */
void screen_update(struct screen *screen);

/* Goes back to the normal screen, until the next update. */
void screen_leave(struct screen *screen);

/* The same for a process that must end at once. It neither allocates nor waits. */
void screen_abandon(void);

/* Keeps a line in sight below the table. */
void screen_note(struct screen *screen, const char *text);

void screen_close(struct screen *screen);
