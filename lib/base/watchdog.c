// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/watchdog.h"

#include <setjmp.h>
#include <signal.h>
#include <time.h>

static void abandon(__attribute__((unused)) int number, siginfo_t *info,
		    __attribute__((unused)) void *state)
{
	if (info->si_code == SI_TIMER)
		siglongjmp(*(sigjmp_buf *)info->si_value.sival_ptr, 1);
}

bool watchdog_run(bool (*work)(void *context), void *context, uint64_t limit_ns)
{
	sigjmp_buf too_late;
	struct sigevent expiry = { .sigev_notify = SIGEV_SIGNAL,
				   .sigev_signo = SIGVTALRM,
				   .sigev_value.sival_ptr = &too_late };
	struct sigaction action = { .sa_sigaction = abandon, .sa_flags = SA_SIGINFO }, old_action;
	volatile bool is_done = false;
	sigset_t expiry_only, old_mask;
	timer_t timer;

	if (timer_create(CLOCK_THREAD_CPUTIME_ID, &expiry, &timer) != 0)
		return work(context);
	sigemptyset(&expiry_only);
	sigaddset(&expiry_only, SIGVTALRM);
	sigaction(SIGVTALRM, &action, &old_action);
	sigprocmask(SIG_UNBLOCK, &expiry_only, &old_mask);
	if (sigsetjmp(too_late, false) == 0) {
		timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = limit_ns }, NULL);
		is_done = work(context);
	}
	timer_delete(timer);
	sigprocmask(SIG_SETMASK, &old_mask, NULL);
	sigaction(SIGVTALRM, &old_action, NULL);
	return is_done;
}
