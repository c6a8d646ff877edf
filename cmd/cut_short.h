// SPDX-License-Identifier: GPL-2.0-or-later
/* A second Ctrl-C does not wait for a slow reader. This says what the reader will never get. */
#pragma once

#include "console.h"
#include "session/session.h"

/* A zeroed one means that nothing was dropped. */
struct dropped {
	bool is_cut;
	bool is_on_terminal; /* where the last line may lack its end */
	uint64_t lines;	     /* made, but not written */
	uint64_t events;     /* still in the kernel's buffers */
	uint64_t lost;	     /* before that, for want of room there */
};

struct dropped cut_short_output(const struct output *output);

/* Uses up the ring's records. */
struct dropped cut_short_session(struct session *session);

/*
 * Says it after the messages that the console still has. Returns within a moment, even if stderr is
 * as slow as the output was. Close the session first.
 */
void cut_short_report(struct dropped dropped, const struct console *console);
