// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * While utrace stops a process or lets it go, the threads that are running compete with it for a
 * processor, and those that are stopped wait for all of their turns. So it goes first if it may.
 */
#pragma once

#include <stdbool.h>

struct urgency {
	bool is_raised;
	int policy; /* as it was before */
};

/* For the calling thread alone, which must sleep whenever it waits. */
struct urgency urgency_begin(void);

void urgency_end(struct urgency *urgency);

#define urgency_end_by_scope urgency_end
