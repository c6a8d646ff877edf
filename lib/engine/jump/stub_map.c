// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/stub_map.h"

#include "arch/hit.h"
#include "arch/hit_layout.h"
#include "arch/location.h"
#include "arch/stub_frame.h"
#include "base/unaligned.h"
#include "recorder/image.h"

enum {
	MAX_RECORDER_DEPTH = 2 * RECORDER_STACK /* with room for what is added outside Go */
};

static stub_mark_vector keep(stub_mark_vector *marks, struct arena *arena)
{
	size_t size = marks->count * sizeof(*marks->items);
	stub_mark_vector kept = { .count = marks->count };

	if (size)
		kept.items = memcpy(arena_alloc(arena, size), marks->items, size);
	vector_free(marks);
	return kept;
}

const struct stub_marks *stub_marks_keep(struct stub_marks *marks, struct arena *arena)
{
	struct stub_marks *kept = arena_alloc(arena, sizeof(*kept));

	*kept = (struct stub_marks){ keep(&marks->in_stubs, arena), keep(&marks->pads, arena) };
	return kept;
}

static uint64_t *pc_of(const struct interrupted_thread *thread)
{
	return &thread->registers[stack_facts.register_count - 1];
}

/* `offset` is from the stack pointer. */
static bool load(const struct interrupted_thread *thread, size_t offset, uint64_t *out)
{
	if (offset + WORD > thread->stack_size)
		return false;
	*out = read_u64(thread->stack + offset);
	return true;
}

static bool pop(struct interrupted_thread *thread, size_t size)
{
	if (size > thread->stack_size)
		return false;
	thread->registers[arch.stack_register] += size;
	thread->stack += size;
	thread->stack_size -= size;
	return true;
}

/* The last at or before this address, or NULL. */
static const struct stub_mark *mark_before(const struct stub_map *map, uint64_t address)
{
	const stub_mark_vector *marks = &map->marks->in_stubs;
	size_t after = vector_bisect(marks, map->first_stub_address + it->offset <= address);

	return after && address < map->addresses.end ? &marks->items[after - 1] : NULL;
}

static bool are_saved_at(const struct stub_map *map, const struct interrupted_thread *thread,
			 size_t offset)
{
	uint64_t way_back, saved_sp;

	if (!load(thread, offset + stub_frame_facts.way_back, &way_back) ||
	    !load(thread, offset + arch.stack_register * WORD, &saved_sp))
		return false;

	const struct stub_mark *mark = mark_before(map, way_back);

	return mark && mark->kind == MARK_HIT &&
	       saved_sp == thread->registers[arch.stack_register] + offset + stub_frame_facts.size +
				   stub_frame_facts.pushed + mark->red_zone;
}

/* Takes a thread out of the recorder's C code, to its entry's frame. */
static bool restore_saved(const struct stub_map *map, struct interrupted_thread *thread)
{
	size_t offset = 0;

	while (offset < MAX_RECORDER_DEPTH && !are_saved_at(map, thread, offset))
		offset += WORD;
	if (offset == MAX_RECORDER_DEPTH || !pop(thread, offset))
		return false;
	for (int reg = 0; reg < stack_facts.register_count; reg++) {
		if (reg != arch.stack_register && (stack_facts.preserved & REGISTER_BIT(reg)))
			load(thread, reg * WORD, &thread->registers[reg]);
	}
	return true;
}

/*
 * Takes a thread back into its hit. Where the way back is in the link register, the entry has it
 * there until it has saved it, and again once it has restored it: at other times that register
 * points into the recorder.
 */
static bool leave_recorder(const struct stub_map *map, struct interrupted_thread *thread)
{
	size_t offset = *pc_of(thread) - map->recorder_address;
	enum entry_phase phase = arch_entry_phase(recorder_image, offset);
	bool has_link = arch.link_register != NO_REGISTER;
	uint64_t link = has_link ? thread->registers[arch.link_register] : 0;

	if (phase == ENTRY_ELSEWHERE && !restore_saved(map, thread))
		return false;
	if (has_link && phase != ENTRY_ELSEWHERE && mark_before(map, link))
		*pc_of(thread) = link;
	else if (!load(thread, phase == ENTRY_BARE ? 0 : stub_frame_facts.way_back, pc_of(thread)))
		return false;
	return pop(thread, (phase == ENTRY_BARE ? 0 : stub_frame_facts.size) + arch.call_push);
}

static bool leave_stub(const struct stub_map *map, struct interrupted_thread *thread)
{
	const struct stub_mark *mark = mark_before(map, *pc_of(thread));

	if (!mark)
		return false;

	size_t offset = *pc_of(thread) - map->first_stub_address - mark->offset;
	struct hit_progress progress = { .depth = mark->kind == MARK_CALLED ? arch.call_push : 0 };

	/* Some instructions take several in a stub, which may have moved the stack pointer. */
	if (mark->kind == MARK_HIT ? offset >= hit_facts.size : offset)
		return false;
	if (mark->kind == MARK_HIT)
		progress = arch_hit_progress(offset, mark->red_zone);
	if (progress.link_slot &&
	    !load(thread, progress.link_slot, &thread->registers[arch.link_register]))
		return false;
	*pc_of(thread) = map->bias + mark->vaddr;
	return pop(thread, progress.depth);
}

static bool leave_pad(const struct stub_map *map, struct interrupted_thread *thread)
{
	const stub_mark_vector *pads = &map->marks->pads;
	size_t at = vector_bisect(pads, map->bias + it->vaddr < *pc_of(thread));

	if (at == pads->count || map->bias + pads->items[at].vaddr != *pc_of(thread))
		return false;
	*pc_of(thread) = map->first_stub_address + pads->items[at].offset;
	return true;
}

enum stub_exit stub_map_leave(const struct stub_map *map, struct interrupted_thread *thread)
{
	if (!range_has(map->addresses, *pc_of(thread)) && !leave_pad(map, thread))
		return STUB_NOT_IN;

	bool is_in_recorder = *pc_of(thread) - map->recorder_address <
			      (size_t)(recorder_image_end - recorder_image);

	return (!is_in_recorder || leave_recorder(map, thread)) && leave_stub(map, thread)
		       ? STUB_LEFT
		       : STUB_STUCK;
}
