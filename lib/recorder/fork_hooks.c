// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/fork_hooks.h"

#include <linux/sched.h>
#include <sys/syscall.h>

#include "recorder/lane_writer.h"
#include "recorder/waiting.h"

static inline bool is_plain_fork(uint32_t number, const uint64_t *args)
{
	const uint64_t plain = CSIGNAL | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID;

#ifdef SYS_fork
	if (number == SYS_fork)
		return true;
#endif
	return number == SYS_clone && !(args[0] & ~plain) && !args[1];
}

bool fork_hooks_before(struct space_state *space, uint64_t stack_pointer, uint32_t number,
		       const uint64_t *args)
{
	uint64_t none = 0;

	/* A signal handler's longjmp has left it. */
	if (LOAD(space->forker) == stack_pointer)
		STORE(space->forker, 0);
	return space->finds_children && !LOAD(space->asks_tid) && is_plain_fork(number, args) &&
	       __atomic_compare_exchange_n(&space->forker, &none, stack_pointer, false,
					   __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
}

void fork_hooks_after(struct space_state *space, uint64_t stack_pointer, long result)
{
	if (LOAD(space->forker) != stack_pointer)
		return;
	if (result == 0)
		waiting_to_be_found(space);
	else if (result > 0)
		waiting_summon(space, identify(space), HAS_FORKED);
	STORE(space->forker, 0);
}
