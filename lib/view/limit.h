// SPDX-License-Identifier: GPL-2.0-or-later
/* The last filter: it applies --only and -n, and counts what is reported. */
#pragma once

#include "trace/event.h"
#include "view/tally.h"

enum only {
	ONLY_BOTH,
	ONLY_ENTER,
	ONLY_EXIT
};

struct limit_options {
	enum only only;
	uint64_t limit;		/* 0 for none */
	bool counts_all_points; /* kernel points and samples count towards the limit too */
};

/* The tally is kept up to date, and stays the caller's. */
struct sink *limit_new(struct sink *next, struct limit_options options, struct tally *tally);
