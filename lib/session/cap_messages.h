// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Says what --max-overhead has given up. A message waits for stderr, which may be as stalled as the
 * output, and the limit must hold meanwhile. So these are kept until stderr has room.
 */
#pragma once

#include "plan/give_up.h"
#include "session/hot_functions.h"

/* A zeroed one is empty. */
struct cap_messages {
	VECTOR(char *) unsaid;
};

void cap_messages_add(struct cap_messages *messages, const hot_spot_vector *picked,
		      const struct give_up *give_up, bool has_gap);
void cap_messages_add_blindness(struct cap_messages *messages);

/* Reports as many as it can without waiting, or else all. */
void cap_messages_say(struct cap_messages *messages, bool may_wait, struct reporter *reporter);

void cap_messages_free(struct cap_messages *messages);
