// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --max-overhead: gives up the hottest functions while the trace goes on. It works in short steps,
 * so that the ring is still read and the calls of the functions that stay are all there.
 */
#pragma once

#include "calls/calls.h"
#include "session/arming.h"
#include "session/cap_messages.h"

enum cap_phase {
	CAP_WATCHING,
	CAP_DEFINING, /* copies of the probes that stay */
	CAP_REMOVING, /* the old probes */
};

/* Begin with the first two fields set and the rest zeroed. */
struct overhead_cap {
	struct arming *arming;
	struct calls *calls;

	enum cap_phase phase;
	struct hot_functions hot;
	struct give_up give_up;
	struct cap_messages messages;
	uint64_t defining_ns; /* of a CPU, in this phase so far */
	uint64_t turn_ns;     /* when its last step ended */
};

/* Whether the next step has work that need not wait. Pruning must then wait for it. */
static inline bool overhead_cap_is_busy(const struct overhead_cap *cap)
{
	return cap->phase != CAP_WATCHING;
}

/*
 * Call it after each reading of the ring, while the probes are in. `can_catch_up` says that more
 * records could be read at once. On failure the limit cannot be kept, and the trace must end.
 */
bool overhead_cap_step(struct overhead_cap *cap, bool can_catch_up, struct error *err);

/* When the trace has ended: says what is still unsaid. */
void overhead_cap_end(struct overhead_cap *cap);

void overhead_cap_free(struct overhead_cap *cap);
