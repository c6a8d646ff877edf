// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/hop_pads.h"

#include <sys/param.h>
#include <sys/ptrace.h>

#include "arch/injection.h"
#include "arch/relocate.h"
#include "base/file.h"
#include "engine/jump/restore.h"
#include "process/patched_maps.h"
#include "process/stop.h"

/* The target of the direct jump that `code` begins with, or 0. */
static uint64_t jump_target(const void *code, size_t size, uint64_t pc)
{
	struct instruction jump;

	return arch_decode(code, size, pc, &jump) && jump.flow == FLOW_JUMP && !jump.is_indirect
		       ? jump.target
		       : 0;
}

void restore_pass_jump(pid_t tid)
{
	AUTO(maps_free) mapping_vector mappings = { 0 };
	struct user_regs_struct registers;
	uint64_t run_id;

	if (!jump_facts.hop_size || !stop_get_registers(tid, &registers) ||
	    arch_is_in_call(&registers))
		return;

	uint64_t pc = arch_pc(&registers);
	long word = ptrace(PTRACE_PEEKTEXT, tid, pc, NULL);
	uint64_t target = jump_target(&word, sizeof(word), pc);

	/* The handler of a trap may look for the instruction that raised it. */
	if (!target || stop_current(tid) == SIGTRAP)
		return;
	maps_read_raw(tid, &mappings);

	const struct mapping *from = maps_find(&mappings, pc);
	const struct mapping *to = maps_find(&mappings, target);

	if (from != to && to && patched_maps_is_stubs(to, &run_id)) {
		arch_set_pc(&registers, target);
		stop_set_registers(tid, &registers);
	}
}

/* Whether any bytes nearby could be a hop to `pc`. */
static bool may_be_pad(int memory_fd, const struct mapping *pages, uint64_t pc)
{
	AUTO(buffer_free) struct buffer hop = { 0 };
	uint8_t code[2 * (UINT8_MAX + 1)];
	uint64_t reach = jump_facts.hop_reach + jump_facts.hop_size;
	uint64_t start = MAX(pc - reach, pages->start), end = MIN(pc + reach, pages->end);

	if (!file_read_at(memory_fd, code, end - start, (off_t)start))
		return true;
	for (uint64_t from = start; from + jump_facts.hop_size <= end; from++) {
		hop.length = 0;
		arch_add_hop(&hop, from, pc);
		if (memcmp(code + (from - start), hop.bytes, hop.length) == 0)
			return true;
	}
	return false;
}

uint64_t hop_pads_target(int memory_fd, uint64_t pc)
{
	uint8_t code[MAX_INSTRUCTION_SIZE];

	return file_read_at(memory_fd, code, jump_facts.jump_size, (off_t)pc)
		       ? jump_target(code, jump_facts.jump_size, pc)
		       : 0;
}

void hop_pads_pass(const struct leftovers *leftovers, struct resume_point *point)
{
	const struct mapping *pages = leftovers_at(&leftovers->pages, point->pc);

	if (!jump_facts.hop_size || !pages || point->is_in_call)
		return;

	uint64_t target = hop_pads_target(leftovers->memory_fd, point->pc);

	if (leftovers_at(&leftovers->stubs, target) &&
	    may_be_pad(leftovers->memory_fd, pages, point->pc))
		resume_point_move(point, leftovers->memory_fd, target);
}
