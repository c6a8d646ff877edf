// SPDX-License-Identifier: GPL-2.0-or-later
/* One live run of utrace: it wires the stages together, and takes them through their phases. */
#pragma once

#include "process/target.h"
#include "session/config.h"

struct session;

/* Finds the functions, with a program held before its own code. Close the session either way. */
bool session_open(const struct config *config, struct reporter *reporter, struct session **out,
		  struct error *err);

/* Arms the sites and lets the program go; or, for a listing, makes its lines. */
bool session_start(struct session *session, struct error *err);

/* Waits until there is work, or `wake_fd` is readable, and does a little. */
void session_step(struct session *session, int wake_fd);

/* While tracing: takes the sites out. The next steps put them back. */
void session_suspend(struct session *session);

/* Before that. False while a thread of an attached process is held, which would stay stopped. */
bool session_release_threads(struct session *session);

/* There is to be no suspension after all. */
void session_keep_threads(struct session *session);

/* Has the summary so far written, once the calls up to now are in it. */
void session_report(struct session *session);

/* Ends the tracing. Further steps drain it and wait for the program. */
void session_stop(struct session *session);

bool session_may_be_armed(const struct session *session);
bool session_is_tracing(const struct session *session);
bool session_has_output_left(const struct session *session);
bool session_is_over(const struct session *session);
const struct target *session_target(const struct session *session);
const struct output *session_output(const struct session *session);

/* For an end that does not wait: uses up the unread records, and counts them and the lost ones. */
void session_drop_unread(struct session *session, uint64_t *unread, uint64_t *lost);

/*
 * In any phase: leaves nothing in the kernel, does not wait for the program, and frees the session.
 * False if it has failed since its start; the cause has then been reported.
 */
bool session_close(struct session *session);
