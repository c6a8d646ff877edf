// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes what the search has found through the plan and into the kernel. */
#pragma once

#include "session.h"

/* Removes what dead runs have left, and claims a place in tracefs. */
bool arming_claim(struct session *session, struct error *err);

bool arming_plan(struct session *session, struct error *err);

/* Picks and opens the ring, plants the probes, and starts it. */
bool arming_start(struct session *session, struct error *err);

/* Plants the sites that were planned since. */
bool arming_add(struct session *session, struct error *err);
