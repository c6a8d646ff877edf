// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/patching.h"

#include <fcntl.h>

#include "engine/jump/code_layout.h"
#include "engine/jump/family.h"
#include "engine/jump/file_set.h"
#include "engine/jump/libc_places.h"
#include "engine/jump/stub_calls.h"
#include "process/patched_maps.h"

/* One look at a process. */
struct patch_round {
	struct jump_engine *jump;
	struct patched_thread *thread;
	struct space *space;
	mapping_vector mappings;
	struct borrowed *borrowed;   /* once it is needed */
	installation_vector *staged; /* NULL unless the pages are to be mapped later */
};

/* A loader maps the segments one by one. */
static bool is_whole(const struct patch_round *round, const struct file_stubs *file, uint64_t bias)
{
	AUTO(vector_free) vaddr_vector semaphores = { 0 };

	vector_each(segment, &file->binary->segments) {
		const struct mapping *mapping =
			maps_find(&round->mappings, bias + segment->vaddrs.start);

		if (segment->is_code && segment->vaddrs.end > segment->vaddrs.start &&
		    (!mapping || !mapping->is_code))
			return false;
	}
	file_stubs_list_semaphores(file, &semaphores);
	vector_each(vaddr, &semaphores) {
		const struct mapping *mapping = maps_find(&round->mappings, bias + *vaddr);

		if (!mapping || !mapping->is_writable)
			return false;
	}
	return true;
}

/* V8 maps a second view of its builtins, in which nothing is patched. */
static bool is_whole_elsewhere(const struct patch_round *round, const struct file_stubs *file,
			       const struct mapping *view)
{
	struct loaded loaded;

	vector_each(mapping, &round->mappings) {
		if (mapping->is_code && mapping->inode == view->inode &&
		    mapped_files_open_mapping(round->jump->engine.options.files,
					      round->thread->process->pid, mapping, &loaded) &&
		    loaded.binary == file->binary && is_whole(round, file, loaded.bias))
			return true;
	}
	return false;
}

static bool borrow(struct patch_round *round, struct error *err)
{
	struct jump_engine *jump = round->jump;
	struct space *space = round->space;
	pid_t tid = round->thread->tid;

	if (!round->borrowed && !borrow_begin(tid, follow_options, &round->borrowed, err))
		return false;
	if (round->staged)
		borrow_allow_extra_descriptor(round->borrowed);
	if (space->ring && space->memory < 0)
		space->memory = fcntl(borrow_memory(round->borrowed), F_DUPFD_CLOEXEC, 0);
	if (space->ring)
		return true;
	if (space->state_address)
		return fail(err, "it has no ring");
	space->is_sandboxed |= !stub_calls_are_allowed(tid, jump->may_make_calls);
	if (!space_furnish(space, &jump->rings, round->borrowed, err))
		return false;
	space_set(space, tells_renames, jump->engine.options.wants_comm);
	space_set(space, is_attached, jump_is_attached(jump));
	space_set(space, finds_children, jump->finds_children);
	if (round->staged)
		space_check_ticks(space, round->borrowed);
	family_join_ring(jump, space, NULL);
	return true;
}

static bool patch(struct patch_round *round, const struct file_stubs *file,
		  struct placed_file *placed, struct error *err)
{
	struct installation installation = { file->binary, placed->bias,
					     .run_id = round->jump->run_id,
					     .is_live = file->is_live,
					     .mappings = &round->mappings };
	struct stubs_order order = { &round->jump->rings.formats, .tid = round->thread->tid,
				     .copy = &placed->copy };

	if (!borrow(round, err))
		return false;
	if (!shared_ring_add_load(round->space->ring,
				  (struct file_load){ file->binary, placed->bias }, &order.load))
		return fail(err, "the process has loaded too many files");
	order.space_address = round->space->state_address;
	order.map = round->jump->engine.options.wants_stacks ? &placed->stub_map : NULL;

	bool is_patched = file_stubs_write(file, order, &installation, err) &&
			  (round->staged ? install_stubs : install_patches)(round->borrowed,
									    &installation, err);

	if (is_patched) {
		const struct patch *last = vector_last(&installation.patches);

		placed->recorder_address = installation.recorder_address;
		placed->stubs.start = installation.stubs_address;
		placed->stubs.end = installation.stubs_address + installation.stubs.length;
		placed->code.start = placed->bias + installation.patches.items[0].vaddr;
		placed->code.end = placed->bias + last->vaddr + last->size;
	}
	if (is_patched && round->staged)
		vector_push(round->staged, installation);
	else
		installation_free(&installation);
	return is_patched;
}

static void watch_every_call(struct patch_round *round, const struct binary *binary)
{
	round->space->hides_calls = true;
	if (map_add(&round->jump->warned, (uintptr_t)binary + 1))
		jump_report(
			round->jump, jump_is_attached(round->jump) ? REPORT_WARNING : REPORT_DETAIL,
			"process %d stops at every system call, because those of %s cannot all be hooked",
			round->thread->process->pid, binary->path);
}

static struct placed_file *find_placed(const struct space *space, const struct loaded *loaded)
{
	vector_each(placed, &space->files) {
		if (placed->binary == loaded->binary && placed->bias == loaded->bias)
			return placed;
	}
	return NULL;
}

static bool place(struct patch_round *round, const struct mapping *mapping,
		  const struct loaded *loaded, struct error *err)
{
	struct space *space = round->space;
	struct file_stubs *file = file_set_get(round->jump, loaded->binary);
	struct placed_file *placed = find_placed(space, loaded);

	if (!file->windows)
		file_stubs_choose(file);
	if (placed && placed->site_count >= file->sites.count)
		return true;

	bool is_partial = !placed && !is_whole(round, file, loaded->bias);

	if (is_partial && !round->staged) {
		round->thread->awaits_segments = true;
		return true;
	}

	bool is_late = placed && (placed->stubs.end || space->has_run_on);

	if (!placed) {
		vector_push(&space->files, { loaded->binary, .bias = loaded->bias });
		placed = vector_last(&space->files);
		placed->code = (struct range){ mapping->start, mapping->end };
	}
	placed->site_count = file->sites.count;
	if (is_late)
		return fail(err, "it matched only after the process had loaded it");
	if (is_partial)
		return !file->armed || is_whole_elsewhere(round, file, mapping) ||
		       fail(err, "the process has not mapped all of it");

	bool is_patched = !file_stubs_has_patches(file) || patch(round, file, placed, err);

	/* It is better not to attach than to stop a server at every system call. */
	if (!is_patched && round->staged)
		return false;
	if (file->hides_calls || (!is_patched && file->system_calls.count))
		watch_every_call(round, file->binary);
	return is_patched || !file->armed;
}

/* A child lacks those that its parent was given between the fork and utrace's hearing of it. */
static bool has_stubs(const struct patch_round *round, struct range stubs)
{
	AUTO(maps_free) mapping_vector raw = { 0 };
	uint64_t run_id;

	maps_read_raw(round->thread->tid, &raw);

	const struct mapping *mapping = maps_find(&raw, stubs.start);

	return mapping && patched_maps_is_stubs(mapping, &run_id) &&
	       run_id == round->jump->run_id && mapping->start == stubs.start &&
	       mapping->end >= stubs.end;
}

/* No thread can be in the stubs of a file that is no longer there. */
static void forget_unloaded(struct patch_round *round)
{
	typeof(round->space->files) *files = &round->space->files;
	struct error unused;

	for (size_t i = files->count; i--;) {
		struct placed_file placed = files->items[i];
		const struct mapping *mapping = maps_find(&round->mappings, placed.code.start);
		bool is_file = mapping && mapping->inode;

		/* Anonymous code in its place is a copy, which still has the jumps. */
		if (mapping && (is_file ? placed.stubs.end ? mapping->is_patched
							   : mapping->inode == placed.binary->inode
					: mapping->is_code))
			continue;
		vector_remove(files, i);
		if (placed.stubs.end && has_stubs(round, placed.stubs) && borrow(round, &unused))
			install_unmap(round->borrowed, placed.stubs.start,
				      placed.stubs.end - placed.stubs.start);
	}
}

static bool is_placed(const struct patch_round *round, const struct mapping *mapping)
{
	vector_each(placed, &round->space->files) {
		const struct file_stubs *file =
			map_get(&round->jump->files, (uintptr_t)placed->binary);

		if (placed->code.start >= mapping->start && placed->code.start < mapping->end)
			return placed->site_count >= file->sites.count;
	}
	return false;
}

static bool update(struct jump_engine *jump, struct patched_thread *thread,
		   installation_vector *staged, bool warns, struct error *err)
{
	struct patch_round round = { jump, thread, thread->process->space, .staged = staged };
	pid_t pid = thread->process->pid;
	bool is_done = true;

	thread->awaits_segments = false;
	maps_read_all(pid, &round.mappings);
	forget_unloaded(&round);
	vector_each(mapping, &round.mappings) {
		struct loaded loaded;

		if (!mapping->is_code || !mapping->inode ||
		    maps_continues_code(&round.mappings, mapping) || is_placed(&round, mapping) ||
		    !mapped_files_open_mapping(jump->engine.options.files, pid, mapping, &loaded) ||
		    place(&round, mapping, &loaded, err))
			continue;
		if (!warns) {
			is_done = fail(err, "cannot patch %s: %s", loaded.binary->path, err->text);
			break;
		}
		/* A process that was killed meanwhile has lost nothing. */
		if (proc_lives_on(thread->tid))
			jump_report(jump,
				    map_add(&jump->warned, (uintptr_t)loaded.binary)
					    ? REPORT_WARNING
					    : REPORT_DETAIL,
				    "%s is not traced in process %d: %s", loaded.binary->path, pid,
				    err->text);
	}
	if (jump->reads_thread_locals)
		libc_places_publish(round.space);
	if (jump->engine.options.wants_stacks)
		code_layout_publish(round.space, jump->engine.options.files, pid, &round.mappings);
	if (round.borrowed) {
		space_publish_patched(round.space);
		borrow_end(round.borrowed);
		space_spare_descriptor(round.space);
	}
	maps_free(&round.mappings);
	return is_done;
}

bool patching_update(struct jump_engine *jump, struct patched_thread *thread, struct error *err)
{
	return update(jump, thread, NULL, false, err);
}

void patching_prepare(struct jump_engine *jump, pid_t pid)
{
	AUTO(maps_free) mapping_vector mappings = { 0 };
	struct loaded loaded;

	maps_read_all(pid, &mappings);
	vector_each(mapping, &mappings) {
		if (mapping->is_code && mapping->inode &&
		    mapped_files_open_mapping(jump->engine.options.files, pid, mapping, &loaded) &&
		    !file_set_get(jump, loaded.binary)->windows)
			file_stubs_choose(file_set_get(jump, loaded.binary));
	}
}

bool patching_stage(struct jump_engine *jump, struct patched_thread *thread,
		    installation_vector *out, struct error *err)
{
	return update(jump, thread, out, false, err);
}

bool patching_commit(struct patched_thread *thread, const installation_vector *staged,
		     struct error *err)
{
	AUTO(borrow_end) struct borrowed *borrowed = NULL;

	if (!borrow_begin(thread->tid, follow_options, &borrowed, err))
		return false;
	borrow_allow_extra_descriptor(borrowed);
	vector_each(installation, staged) {
		if (!install_pages(borrowed, installation, err))
			return fail(err, "cannot patch %s: %s", installation->binary->path,
				    err->text);
	}
	return thread->process->is_patched = true;
}

void patching_free_staged(installation_vector *staged)
{
	vector_each(installation, staged)
		installation_free(installation);
	vector_free(staged);
}

bool patching_is_hooked(const struct jump_engine *jump, const struct space *space, uint64_t address)
{
	vector_each(placed, &space->files) {
		const struct file_stubs *file = map_get(&jump->files, (uintptr_t)placed->binary);

		if (file_stubs_hooks_call(file, address - placed->bias))
			return true;
	}
	return false;
}

void patching_update_or_warn(struct jump_engine *jump, struct patched_thread *thread)
{
	struct error err;

	if (!thread->process->is_ignored && !thread->process->is_restored)
		update(jump, thread, NULL, true, &err);
}

void patching_warn_of_late_sites(struct jump_engine *jump, pid_t except)
{
	bool is_held = jump->engine.options.target->stopped;

	map_each(slot, &jump->processes) {
		const struct patched_process *process = slot->value;

		vector_each(placed, &process->space->files) {
			const struct file_stubs *file =
				map_get(&jump->files, (uintptr_t)placed->binary);

			if ((process->pid == except && is_held) || process->is_ignored ||
			    placed->site_count >= file->sites.count)
				continue;
			placed->site_count = file->sites.count;
			jump_report(
				jump,
				map_add(&jump->warned, (uintptr_t)file->binary) ? REPORT_WARNING
										: REPORT_DETAIL,
				"%s is not traced in process %d, which had loaded it before it matched",
				file->binary->path, process->pid);
		}
	}
}
