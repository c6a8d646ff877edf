// SPDX-License-Identifier: GPL-2.0-or-later
/* The last filter: it applies --only and -n, and counts what is reported. */
#pragma once

#include "base/reporter.h"
#include "trace/event.h"

enum only {
	ONLY_BOTH,
	ONLY_ENTER,
	ONLY_EXIT
};

struct tally {
	struct reporter *reporter; /* for what the view has to say; may be NULL */
	uint64_t calls;
	uint64_t lost;
	bool is_satisfied; /* -n has what it wanted */
};

/* A limit of 0 is none. The tally is kept up to date, and stays the caller's. */
struct sink *gate_new(struct sink *next, enum only only, uint64_t limit, struct tally *tally);
