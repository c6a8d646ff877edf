// SPDX-License-Identifier: GPL-2.0-or-later
/* From fetched bytes to values. This runs for every call, and allocates only from the arena. */
#pragma once

#include "binary/binary.h"
#include "trace/value.h"
#include "values/fetch_plan.h"

/* One hit of a probe. */
struct fetched {
	const struct fetch_plan *fetch_plan;
	const uint8_t *const *bytes; /* of each of its fetches; NULL if it was not made */
	struct binary *binary;
	uint64_t bias;
	uint64_t stack_position;
	pid_t pid;
	/* Asked only about an address from which nothing but zeros was read. May be NULL. */
	bool (*is_mapped)(pid_t pid, uint64_t address);
};

struct values decode_values(const struct fetched *fetched, struct decoders decoders,
			    struct arena *arena);
