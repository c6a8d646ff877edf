// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/urgency.h"

#include <sched.h>
#include <sys/resource.h>

/* Past that limit on the time between sleeps, a real-time thread is killed. */
static bool has_time_limit(void)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_RTTIME, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

struct urgency urgency_begin(void)
{
	int policy = sched_getscheduler(0);
	struct sched_param lowest = { sched_get_priority_min(SCHED_FIFO) };

	return (struct urgency){
		(policy & ~SCHED_RESET_ON_FORK) == SCHED_OTHER && !has_time_limit() &&
			sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &lowest) == 0,
		policy
	};
}

/* Only with CAP_SYS_NICE can that flag be cleared. */
void urgency_end(struct urgency *urgency)
{
	const struct sched_param none = { 0 };

	if (urgency->is_raised && sched_setscheduler(0, urgency->policy, &none) != 0)
		sched_setscheduler(0, urgency->policy | SCHED_RESET_ON_FORK, &none);
	urgency->is_raised = false;
}
