// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/renames.h"

#include "base/text.h"
#include "process/comm.h"

/* A thread is mostly named just after its birth. Older ones take turns, to bound the cost. */
#define YOUNG_NS SECOND
#define TURN_NS MILLISECOND

static void update(struct jump_engine *jump, struct patched_thread *thread, uint64_t since_ns)
{
	if (!jump->engine.options.wants_comm || thread->process->is_ignored)
		return;
	thread->looked_ns = clock_now_ns();

	struct comm comm = comm_read(thread->tid);

	if ((!*comm.text && !proc_is_alive(thread->tid)) ||
	    text_equal(comm.text, thread->comm.text))
		return;
	thread->comm = comm;
	ring_set_insert_news(&jump->rings,
			     (struct record){ RECORD_RENAME, thread->process->pid, thread->tid,
					      since_ns, .rename = { thread->tid, comm } });
}

void renames_note(struct jump_engine *jump, struct patched_thread *thread)
{
	thread->born_ns = thread->born_ns ?: clock_now_ns();
	update(jump, thread, clock_now_ns());
}

void renames_look(struct jump_engine *jump, struct patched_thread *thread)
{
	/* Such a one may be renaming itself, or be in an exec. */
	if (!thread->summons && !thread->calls_left && thread->call == WATCHED_NOT)
		update(jump, thread, MAX(thread->looked_ns, jump->named_ns));
}

uint64_t renames_poll(struct jump_engine *jump)
{
	uint64_t now_ns = clock_now_ns();

	if (!jump->engine.options.wants_comm || jump->has_stopped)
		return UINT64_MAX;
	map_each(slot, &jump->threads) {
		struct patched_thread *thread = slot->value;

		if (now_ns - thread->born_ns < YOUNG_NS ||
		    now_ns - thread->looked_ns >= jump->threads.count * TURN_NS)
			renames_look(jump, thread);
	}
	return now_ns;
}
