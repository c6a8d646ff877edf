// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * SIGTSTP (Ctrl-Z), SIGTTIN and SIGTTOU. A stopped utrace would leave its probes slowing the
 * target, with nobody to read them or to keep --for. So the stop signals wait, blocked, until the
 * probes are out. They are never read, so that a SIGCONT that comes meanwhile cancels them as
 * usual.
 */
#pragma once

#include "screen.h"
#include "session/session.h"

/* Call it before any probe is planted, and after the program has been started. */
void job_control_begin(void);

/* For slow work in session_start: lets a stop signal act, if no probe can be in yet. */
void job_control_obey_early(const struct session *session);

/* If a stop signal waits, leaves the screen, suspends the tracing and stops. Steps resume it. */
void job_control_obey(struct session *session, struct screen *screen);
