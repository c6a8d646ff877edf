// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes what the search has found through the plan and into the kernel. */
#pragma once

#include "session/session.h"

/* Removes what dead runs have left, and claims a place in tracefs. */
bool arming_claim(struct session *session, struct error *err);

/*
 * Plans what the search has found, and refuses the sites that would be dead or harmful in process
 * `pid` or, if that is 0, in those that the run began with.
 */
bool arming_plan(struct session *session, pid_t pid, struct error *err);

/* Only the refusing, for sites that were added to the plan by other means. */
void arming_admit(struct session *session, pid_t pid);

/* Picks and opens the ring, plants the probes, and starts it. */
bool arming_start(struct session *session, struct error *err);

/* Has the ring take note of a descendant, and reports any failure. */
void arming_adopt(struct session *session, pid_t pid, enum missing_events missing);

/* The same for all that are under ptrace, before an event is turned on. */
void arming_adopt_followed(struct session *session);

/* Takes out the probes that the site watch has refused since they were planted. */
void arming_remove_refused(struct session *session);

/* Plans and plants during the run. Returns how many functions that adds, and reports any failure.
 */
size_t arming_add(struct session *session, pid_t pid);
