// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/thread_copy.h"

#include <errno.h>
#include <sys/param.h>

#include "arch/thread_registers.h"
#include "base/clock.h"
#include "process/blocked_call.h"
#include "process/proc.h"
#include "process/thread_sampler.h"
#include "process/thread_stop.h"

enum {
	PAUSE_US = 200,
	MAX_KERNEL_SPELLS = 10,
};

/* How long a thread that runs is watched before it is stopped, with perf and without. */
#define SAMPLE_WAIT_NS SECOND
#define WATCH_NS (2 * MILLISECOND)
/* One that was seen in a call which a stop would harm may well be in the next such call. */
#define WARY_NS (100 * MILLISECOND)
#define PATIENCE_NS (3 * SECOND)

size_t thread_copy_size(const struct thread_copy *copy, const mapping_vector *mappings,
			uint64_t stack_pointer)
{
	const struct mapping *mapping = maps_find(mappings, stack_pointer);

	return mapping ? MIN(mapping->end - stack_pointer, copy->limit) : copy->limit;
}

void thread_copy_fill(struct thread_copy *copy, const uint64_t registers[UNWIND_REGISTERS],
		      const void *stack, size_t size)
{
	memcpy(copy->registers, registers, sizeof(copy->registers));
	copy->known =
		registers[arch.stack_register] ? REGISTER_BIT(stack_facts.register_count) - 1 : 0;
	copy->stack.length = 0;
	buffer_add(&copy->stack, stack, size);
	copy->time_ns = clock_now_ns();
}

static uint64_t place_registers(const struct blocked_call *call, uint64_t *registers)
{
	int pc = stack_facts.register_count - 1;
	uint64_t known = REGISTER_BIT(pc) | REGISTER_BIT(arch.stack_register);

	registers[pc] = call->pc;
	registers[arch.stack_register] = call->stack_pointer;
	for (size_t i = 0; call->number >= 0 && i < COUNT_OF(call->args); i++) {
		registers[arch_call_registers[i]] = call->args[i];
		known |= REGISTER_BIT(arch_call_registers[i]);
	}
	return known;
}

/* False if it has run since it had made so many switches, which was before `call` was read. */
static bool copy_asleep(struct thread_copy *copy, const struct blocked_call *call,
			uint64_t switches, const mapping_vector *mappings)
{
	size_t size = thread_copy_size(copy, mappings, call->stack_pointer);
	AUTO(free) char *stack = memory_resize(NULL, size, 1);
	uint64_t registers[UNWIND_REGISTERS] = { 0 }, known = place_registers(call, registers);

	size = proc_read_some(copy->tid, call->stack_pointer, stack, size);
	copy->state = proc_state(copy->tid);
	if (!blocked_call_of(copy->tid).is_asleep || proc_switches(copy->tid) != switches ||
	    !proc_lives_on(copy->tid))
		return false;
	thread_copy_fill(copy, registers, stack, size);
	copy->known &= known;
	return true;
}

/*
 * /proc shows no call of a thread that is busy in the kernel, as in a large read of /dev/zero,
 * which a stop would cut short. So it must be seen to spend its time outside, since `before`.
 */
static bool runs_in_user_mode(pid_t tid, struct proc_ticks *before, int *kernel_spells)
{
	enum {
		ENOUGH_TICKS = 3
	};
	struct proc_ticks now = proc_ticks_of(tid);
	long user = now.user - before->user, kernel = now.kernel - before->kernel;

	if (user + kernel < ENOUGH_TICKS)
		return false;
	*before = now;
	*kernel_spells += user <= kernel;
	return user > kernel;
}

bool thread_copy_take(struct thread_copy *copy, const mapping_vector *mappings, struct error *err)
{
	AUTO(thread_sampler_close) struct thread_sampler *sampler = NULL;
	uint64_t start_ns = clock_now_ns(), stop_ns = start_ns + WATCH_NS;
	pid_t tid = copy->tid;
	struct proc_ticks ticks = { 0 };
	int kernel_spells = 0;

	for (int look = 0; proc_lives_on(tid); look++) {
		uint64_t switches = proc_switches(tid);
		struct blocked_call call = blocked_call_of(tid);

		if ((errno == EPERM || errno == EACCES) && proc_lives_on(tid))
			return fail_errno(err, "cannot look at it");
		if (call.is_asleep && copy_asleep(copy, &call, switches, mappings))
			return true;
		copy->state = 'R';
		if (!look)
			ticks = proc_ticks_of(tid);
		if (!look && copy->limit == SHORT_STACK_COPY &&
		    (sampler = thread_sampler_open(tid)))
			stop_ns = clock_now_ns() + SAMPLE_WAIT_NS;
		if (sampler && thread_sampler_read(sampler, copy))
			return true;

		uint64_t now_ns = clock_now_ns();

		if (blocked_call_objection(tid, &call))
			stop_ns = MAX(stop_ns, now_ns + WARY_NS);
		if (now_ns >= stop_ns &&
		    (call.is_asleep || runs_in_user_mode(tid, &ticks, &kernel_spells))) {
			if (thread_stop_and_copy(copy, mappings, err))
				return true;
			if (err->code != EAGAIN)
				return false;
			stop_ns = now_ns + WARY_NS;
		}
		if (now_ns - start_ns > PATIENCE_NS || kernel_spells == MAX_KERNEL_SPELLS)
			return fail(err, "it keeps making system calls that a stop would disturb");
		usleep(PAUSE_US);
	}
	error_set(err, ESRCH, "it has ended");
	return false;
}
