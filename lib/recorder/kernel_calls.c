// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/kernel_calls.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>

enum {
	WAIT_NS = 10000000,
	PAUSES = 64
};

/* A thread that installs a filter for all of them waits for the calls that are in flight. */
static inline bool begin_call(struct space_state *space)
{
	if (__atomic_load_n(&space->is_sandboxed, __ATOMIC_RELAXED))
		return false;
	__atomic_add_fetch(&space->calls_in_flight, 1, __ATOMIC_SEQ_CST);
	if (!__atomic_load_n(&space->is_sandboxed, __ATOMIC_SEQ_CST))
		return true;
	__atomic_sub_fetch(&space->calls_in_flight, 1, __ATOMIC_RELAXED);
	return false;
}

static inline long end_call(struct space_state *space, long result)
{
	__atomic_sub_fetch(&space->calls_in_flight, 1, __ATOMIC_RELEASE);
	return result;
}

uint32_t kernel_tid(struct space_state *space)
{
	if (!begin_call(space))
		return 0;

	long tid = end_call(space, machine_system_call(SYS_gettid, 0, 0, 0, 0, 0));

	return tid > 0 ? (uint32_t)tid : 0;
}

bool kernel_comm(struct space_state *space, unsigned half, uint64_t *out)
{
	uint64_t name[2] = { 0 };

	if (!begin_call(space) ||
	    end_call(space, machine_system_call(SYS_prctl, PR_GET_NAME, (uintptr_t)name, 0, 0, 0)))
		return false;
	*out = name[half];
	return true;
}

uint64_t kernel_time(struct space_state *space)
{
	struct timespec now = { 0 };

	if (!begin_call(space) ||
	    end_call(space, machine_system_call(SYS_clock_gettime, CLOCK_MONOTONIC, (uintptr_t)&now,
						0, 0, 0)))
		return 0;
	return TIME_IS_NS | ((uint64_t)now.tv_sec * 1000000000 + now.tv_nsec);
}

long kernel_read_as(struct space_state *space, uint64_t address, void *bytes, size_t size,
		    uint32_t tid)
{
	struct iovec local = { bytes, size }, remote = { (void *)address, size };

	if (!begin_call(space))
		return -1;

	/* The process's id would not do once its first thread has ended. */
	long own = tid ?: machine_system_call(SYS_gettid, 0, 0, 0, 0, 0);
	long result =
		end_call(space, machine_system_call(SYS_process_vm_readv, own, (uintptr_t)&local, 1,
						    (uintptr_t)&remote, 1));

	return result == -EFAULT ? 0 : result < 0 ? -1 : result;
}

void kernel_yield(struct space_state *space, const uint64_t *registers, uint64_t name)
{
	uint32_t tid = kernel_tid(space);

	/* Not counted as in flight, since it may not return. */
	if (tid && !__atomic_load_n(&space->is_sandboxed, __ATOMIC_SEQ_CST))
		machine_raise(tid, SIGURG, registers, name);
}

void kernel_wait(struct space_state *space, const uint32_t *word, uint32_t value)
{
	struct timespec limit = { .tv_nsec = WAIT_NS };

	if (begin_call(space)) {
		end_call(space, machine_system_call(SYS_futex, (uintptr_t)word, FUTEX_WAIT, value,
						    (uintptr_t)&limit, 0));
		return;
	}
	for (int i = 0; i < PAUSES; i++)
		machine_pause();
}

void kernel_wake(struct space_state *space, uint32_t *word)
{
	if (begin_call(space))
		end_call(space,
			 machine_system_call(SYS_futex, (uintptr_t)word, FUTEX_WAKE, 1, 0, 0));
}
