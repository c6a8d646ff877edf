// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/forked_child.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "engine/jump/family.h"
#include "process/maps.h"

static off_t forker_address(const struct space *space)
{
	return (off_t)(space->state_address + offsetof(struct space_state, forker));
}

static uint64_t read_forker(int memory, off_t address)
{
	uint64_t forker;

	return file_read_at(memory, &forker, sizeof(forker), address) ? forker : 0;
}

void forked_child_take_in(struct jump_engine *jump, const struct patched_thread *parent)
{
	const struct space *space = parent->process->space;
	off_t address = forker_address(space);
	uint64_t forker = read_forker(space->memory, address);
	AUTO(vector_free) pid_vector children = { 0 };

	proc_list_children_of_thread(parent->tid, &children);
	/* The youngest is last, and only it has a copy of that word. */
	for (size_t i = children.count; forker && i--;) {
		pid_t child = children.items[i];
		AUTO(close) int memory = maps_open_memory(child, O_RDWR);

		/* The process chooses that word, and a child of its may run a set-uid program. */
		if (read_forker(memory, address) != forker || !space_is_in(space, child))
			continue;
		if (!follow_has_process(jump->engine.options.target, child))
			family_add_thread(jump, parent->tid, child, child);
		if (pwrite(memory, &(uint64_t){ 0 }, sizeof(forker), address) < 0)
			return;
		__atomic_add_fetch(&space->ring->header->children_found, 1, __ATOMIC_SEQ_CST);
		syscall(SYS_futex, &space->ring->header->children_found, FUTEX_WAKE, INT_MAX);
		return;
	}
}

void forked_child_take_in_any(struct jump_engine *jump, const struct space *space,
			      const frozen_vector *threads)
{
	if (!read_forker(space->memory, forker_address(space)))
		return;
	vector_each(frozen, threads) {
		const struct patched_thread *thread = map_get(&jump->threads, frozen->tid);

		if (thread)
			forked_child_take_in(jump, thread);
	}
}
