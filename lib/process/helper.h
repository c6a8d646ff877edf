// SPDX-License-Identifier: GPL-2.0-or-later
/* A daemonized helper process, which is not utrace's child and talks to it over a socket. */
#pragma once

#include "base/error.h"

typedef void helper_fn(int socket, void *context);

/*
 * Runs `work` in a new process called `name`, with no descriptor open but its end of the socket.
 * Gives the other end, whose closing is the helper's cue to end.
 */
bool helper_start(const char *name, helper_fn *work, void *context, int *socket, struct error *err);

/*
 * A janitor cleans up after utrace's death, so it leaves utrace's session and directory. This waits
 * until `work` has called helper_greet(), and gives the errno of that.
 */
bool helper_start_janitor(helper_fn *work, void *context, int *socket, int *greeting,
			  struct error *err);
bool helper_greet(int socket, int error);

/* Waits. False if the socket is closed without a word, and the cleaning is left to the janitor. */
bool helper_is_dismissed(int socket);
void helper_dismiss(int socket);
