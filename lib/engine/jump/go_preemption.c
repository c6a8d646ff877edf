// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/go_preemption.h"

#include "arch/injection.h"
#include "process/stop.h"

static const struct placed_file *file_raising(const struct space *space, uint64_t pc)
{
	vector_each(placed, &space->files) {
		if (placed->stubs.end && pc == placed->recorder_address + RECORDER_RAISED)
			return placed;
	}
	return NULL;
}

bool go_preemption_undo_hit(const struct jump_engine *jump, struct patched_thread *thread)
{
	const hit_format_vector *formats = &jump->rings.formats;
	uint64_t saved[MAX_SAVED_REGISTERS];
	struct user_regs_struct registers;

	if (!stop_get_registers(thread->tid, &registers))
		return false;

	const struct placed_file *file = file_raising(thread->process->space, arch_pc(&registers));
	struct raised_hit hit = arch_raised_hit(&registers);
	size_t index = hit.name & GAP_SITE;

	if (!file || index >= formats->count || !formats->items[index].site ||
	    !proc_read_memory(thread->tid, hit.saved_address, saved,
			      hit_facts.saved_registers * sizeof(*saved)))
		return false;
	arch_undo_hit(&registers, saved, file->bias + formats->items[index].site->vaddr);
	/* It has summoned utrace for nothing else. */
	thread->calls_left = 0;
	thread->was_diverted = false;
	return stop_set_registers(thread->tid, &registers);
}
