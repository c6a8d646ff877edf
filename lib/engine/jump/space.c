// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/space.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "engine/jump/install.h"
#include "engine/jump/ring_start.h"
#include "process/patched_maps.h"
#include "process/proc.h"
#include "process/stop.h"

struct space *space_new(void)
{
	struct space *space = NEW(struct space);

	*space = (struct space){ .users = 1, .memory = -1 };
	return space;
}

bool space_write(const struct space *space, size_t offset, const void *bytes, size_t size)
{
	return space->ring && pwrite(space->memory, bytes, size,
				     (off_t)(space->state_address + offset)) == (ssize_t)size;
}

static bool read_state(const struct space *space, size_t offset, void *bytes, size_t size)
{
	return space->ring &&
	       file_read_at(space->memory, bytes, size, (off_t)(space->state_address + offset));
}

bool space_change_ring(struct space *space, struct ring_set *rings, struct borrowed *borrowed,
		       struct error *err)
{
	AUTO(close) int fd = -1;
	struct shared_ring *ring, *old = space->ring;

	if (!install_shared(borrowed, shared_ring_size(rings->shape), &space->ring_address, &fd,
			    err))
		return false;
	if (!ring_set_add(rings, fd, &ring, err)) {
		/* Nobody reads what is there now, or answers. */
		space_set(space, is_ignored, true);
		space_set(space, is_let_go, true);
		return false;
	}
	ring_start(ring, old);
	ring->spaces++;
	ring->header->is_paused = ring->header->is_reader_busy = rings->is_paused;
	space->ring = ring;
	space->uid = proc_status_number(borrow_tid(borrowed), "Uid");
	if (!old)
		return true;
	old->spaces--;
	shared_ring_inherit(ring, old);
	return true;
}

bool space_furnish(struct space *space, struct ring_set *rings, struct borrowed *borrowed,
		   struct error *err)
{
	space->memory = fcntl(borrow_memory(borrowed), F_DUPFD_CLOEXEC, 0);
	if (space->memory < 0)
		return fail_errno(err, "its memory cannot be kept open");
	if (!install_private(borrowed, sizeof(struct space_state), &space->state_address, err) ||
	    !space_change_ring(space, rings, borrowed, err))
		return false;

	const struct tick_clock *clock = &rings->clock;
	AUTO(free) struct space_state *state = NEW(struct space_state);

	state->ring = (struct ring_header *)space->ring_address;
	state->lane_size = rings->shape.lane_size;
	state->lane_mask = rings->shape.lane_count - 1;
	state->meter_slots = rings->shape.meter_slots;
	state->asks_tid = !arch_reads_thread_pointer();
	state->asks_time = !clock->is_usable || space->has_no_ticks;
	state->ticks_per_ms = clock->is_usable ? (uint64_t)(MILLISECOND / clock->ns_per_tick) : 0;
	state->is_sandboxed = space->is_sandboxed;
	return space_write(space, 0, state, offsetof(struct space_state, patched)) ||
	       fail_errno(err, "its memory cannot be written");
}

void space_check_ticks(struct space *space, struct borrowed *borrowed)
{
	size_t offset = offsetof(struct space_state, owner);
	int mode = PR_TSC_ENABLE;

	if (borrow_call(borrowed, SYS_prctl,
			(uint64_t[6]){ PR_GET_TSC, space->state_address + offset }) == 0)
		read_state(space, offset, &mode, sizeof(mode));
	space->has_no_ticks = mode != PR_TSC_ENABLE;
	if (space->has_no_ticks)
		space_set(space, asks_time, true);
}

static bool is_shared(const struct space *parent, const struct space *child, uint32_t mark)
{
	uint32_t seen = 0;

	return space_set(child, owner, mark) &&
	       read_state(parent, offsetof(struct space_state, owner), &seen, sizeof(seen)) &&
	       seen == mark && space_set(child, owner, 0);
}

bool space_is_in(const struct space *space, pid_t pid)
{
	AUTO(maps_free) mapping_vector raw = { 0 };

	maps_read_raw(pid, &raw);

	const struct mapping *mapping = maps_find(&raw, space->state_address);

	return mapping && mapping->start == space->state_address && patched_maps_is_state(mapping);
}

struct space *space_inherit(struct space *parent, pid_t child)
{
	struct space *space = NEW(struct space);

	*space = *parent;
	space->users = 1;
	space->memory = parent->ring && parent->memory >= 0 ? maps_open_memory(child, O_RDWR) : -1;
	/* One that is not held may have run a set-uid program by now, which must not be written. */
	if (space->memory >= 0 && !stop_current(child) && !space_is_in(space, child))
		close_by_scope(&space->memory);
	space->files = (typeof(space->files)){ 0 };
	space->sharers = (struct map){ 0 };
	if (is_shared(parent, space, child)) {
		close(space->memory);
		free(space);
		parent->users++;
		return parent;
	}
	vector_each(file, &parent->files)
		vector_push(&space->files, *file);
	if (space->ring)
		space->ring->spaces++;
	return space;
}

void space_silence(pid_t pid, uint64_t run_id)
{
	AUTO(maps_free) mapping_vector mappings = { 0 };
	AUTO(close) int memory = maps_open_memory(pid, O_RDWR);
	const size_t flags[] = { offsetof(struct space_state, is_ignored),
				 offsetof(struct space_state, is_let_go) };
	struct stubs_header header;
	uint64_t its_run_id;

	maps_read_raw(pid, &mappings);
	vector_each(mapping, &mappings) {
		if (!patched_maps_is_stubs(mapping, &its_run_id) || its_run_id != run_id ||
		    mapping->file_offset ||
		    !file_read_at(memory, &header, sizeof(header), (off_t)mapping->start))
			continue;
		for (size_t i = 0; i < COUNT_OF(flags); i++) {
			if (pwrite(memory, &(bool){ true }, 1,
				   (off_t)(header.space_address + flags[i])) < 0)
				break;
		}
		return;
	}
}

void space_spare_descriptor(struct space *space)
{
	struct rlimit limit;

	if (space->memory >= 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	    (rlim_t)space->memory >= limit.rlim_cur / 2 && space_set(space, asks_tid, true))
		close_by_scope(&space->memory);
}

void space_release(struct space *space)
{
	if (--space->users)
		return;
	if (space->ring)
		space->ring->spaces--;
	close_by_scope(&space->memory);
	vector_free(&space->files);
	map_free(&space->sharers);
	free(space);
}

void space_name_thread(const struct space *space, uint64_t thread_pointer, pid_t tid,
		       const struct map *threads)
{
	uint64_t key = thread_key(thread_pointer), entry = key << TID_BITS | tid;
	size_t offset = offsetof(struct space_state, threads) + thread_slot(key) * sizeof(entry);
	uint64_t slots[THREAD_PROBES];
	size_t chosen = 0;

	if (!read_state(space, offset, slots, sizeof(slots)))
		return;
	for (size_t i = THREAD_PROBES; i--;) {
		if (!map_get(threads, slots[i] & TID_MASK))
			chosen = i;
	}
	for (size_t i = 0; i < THREAD_PROBES; i++) {
		if (slots[i] >> TID_BITS == key)
			chosen = i;
	}
	space_write(space, offset + chosen * sizeof(entry), &entry, sizeof(entry));
}

bool space_has_given_up(const struct space *space)
{
	uint8_t is_let_go = 0;

	read_state(space, offsetof(struct space_state, is_let_go), &is_let_go, sizeof(is_let_go));
	return is_let_go;
}

bool space_is_in_stubs(const struct space *space, uint64_t address)
{
	vector_each(placed, &space->files) {
		if (range_has(placed->stubs, address))
			return true;
	}
	return false;
}

size_t space_list_patched(const struct space *space, struct address_range out[MAX_PATCHED_RANGES])
{
	uint64_t page_mask = -(uint64_t)getpagesize();
	size_t count = 0;

	vector_each(file, &space->files) {
		struct address_range range = { file->code.start & page_mask,
					       (file->code.end + ~page_mask) & page_mask };

		if (!file->stubs.end)
			continue;
		if (count == MAX_PATCHED_RANGES) {
			count--;
			range = (struct address_range){ MIN(range.start, out[count].start),
							MAX(range.end, out[count].end) };
		}
		out[count++] = range;
	}
	return count;
}

void space_publish_patched(const struct space *space)
{
	struct address_range ranges[MAX_PATCHED_RANGES];
	size_t count = space_list_patched(space, ranges);

	space_write(space, offsetof(struct space_state, patched), ranges, count * sizeof(*ranges));
	space_set(space, range_count, count);
}
