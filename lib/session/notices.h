// SPDX-License-Identifier: GPL-2.0-or-later
/* What a live run says on stderr as it begins and ends. */
#pragma once

#include "session/arming.h"

/* "tracing 3 functions in process 4711" */
void notices_announce(const struct config *config, const struct target *target,
		      const struct arming *arming, struct reporter *reporter);

/* Names the children that the traced processes have already, which are not traced. */
void notices_mention_children(const struct config *config, const struct target *target,
			      struct reporter *reporter);

/* Says nothing if `from_ns` is 0. */
void notices_suspension(uint64_t from_ns, uint64_t until_ns, struct reporter *reporter);

/* The waiting patterns that never matched, and then "12 calls, 0 lost events". */
void notices_totals(const struct config *config, const struct arming *arming,
		    const struct tally *tally, uint64_t samples);
