// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A stub does what its window did, whichever pages are mapped. So the stubs come first, then the
 * threads are moved into them, and then come the pages: the process can go on after any step.
 */
#include "engine/jump/live_patch.h"

#include <errno.h>

#include "arch/injection.h"
#include "engine/jump/call_watch.h"
#include "engine/jump/family.h"
#include "engine/jump/patching.h"
#include "process/stop.h"

#define PATIENCE_NS (3 * SECOND)
#define RETRY_EVERY_NS (2 * MILLISECOND)

static bool freeze_patiently(pid_t pid, frozen_vector *threads, struct error *err)
{
	uint64_t deadline_ns = clock_now_ns() + PATIENCE_NS;

	while (!freeze_process(pid, threads, err)) {
		if (err->code != EAGAIN || clock_now_ns() >= deadline_ns)
			return false;
		threads->count = 0;
		usleep(RETRY_EVERY_NS / MICROSECOND);
	}
	return true;
}

static const struct displaced *displaced_at(const installation_vector *staged, uint64_t pc)
{
	vector_each(installation, staged) {
		const displaced_vector *all = &installation->displaced;
		size_t at = vector_bisect(all, it->address < pc);

		if (at < all->count && all->items[at].address == pc)
			return &all->items[at];
	}
	return NULL;
}

static bool move_out_of_windows(const frozen_vector *threads, const installation_vector *staged,
				struct error *err)
{
	struct user_regs_struct registers;

	vector_each(thread, threads) {
		if (!thread->stop || !stop_get_registers(thread->tid, &registers))
			continue;

		const struct displaced *displaced = displaced_at(staged, arch_pc(&registers));

		if (!displaced)
			continue;
		arch_set_pc(&registers, displaced->stub_address);
		if (!stop_set_registers(thread->tid, &registers))
			return fail_errno(err, "thread %d cannot be moved", thread->tid);
	}
	return true;
}

static bool patch_frozen(struct jump_engine *jump, pid_t pid, frozen_vector *threads,
			 struct error *err)
{
	AUTO(patching_free_staged) installation_vector staged = { 0 };
	pid_t lent = freeze_lend_thread(threads);

	if (!lent)
		return fail(err, "it has ended");
	family_attach(jump, pid, threads);

	struct patched_thread *thread = map_get(&jump->threads, lent);

	return patching_stage(jump, thread, &staged, err) &&
	       move_out_of_windows(threads, &staged, err) && patching_commit(thread, &staged, err);
}

bool live_patch_process(struct jump_engine *jump, pid_t pid, struct error *err)
{
	AUTO(vector_free) frozen_vector threads = { 0 };

	patching_prepare(jump, pid);
	if (!freeze_patiently(pid, &threads, err))
		return false;
	if (!patch_frozen(jump, pid, &threads, err)) {
		freeze_let_go(&threads);
		return fail(err, "cannot attach to %d: %s", pid, err->text);
	}
	call_watch_thaw(jump, &threads);
	return true;
}
