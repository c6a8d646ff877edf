// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/patching.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "engine/jump/code_layout.h"
#include "engine/jump/family.h"
#include "engine/jump/file_stubs.h"
#include "engine/jump/go_sites.h"
#include "engine/jump/libc_places.h"
#include "engine/jump/stub_calls.h"
#include "process/patched_maps.h"
#include "process/seccomp.h"

/* One look at a process. */
struct patch_round {
	struct jump_engine *jump;
	struct patched_thread *thread;
	struct space *space;
	mapping_vector mappings;
	struct borrowed *borrowed;   /* once it is needed */
	installation_vector *staged; /* NULL unless the pages are to be mapped later */
};

static struct file_stubs *file_of(struct jump_engine *jump, struct binary *binary)
{
	struct file_stubs *file = map_get(&jump->files, (uintptr_t)binary);

	if (!file) {
		file = NEW(struct file_stubs);
		file->binary = binary;
		file->is_live = jump_is_attached(jump);
		map_put(&jump->files, (uintptr_t)binary, file);
	}
	return file;
}

static void refuse_by_reason(struct jump_engine *jump, const struct file_stubs *file)
{
	AUTO(map_free) struct map told = { 0 };

	for (size_t first = 0; first < file->hits.count; first++) {
		AUTO(vector_free) site_vector sites = { 0 };
		const char *reason = file->requests.items[first].refusal;

		if (!reason || !map_add(&told, (uintptr_t)reason))
			continue;
		for (size_t i = first; i < file->hits.count; i++) {
			if (file->requests.items[i].refusal == reason && file->hits.items[i].site)
				vector_push(&sites, file->hits.items[i].site);
		}
		engine_refuse(&jump->engine.options, &sites, 0, reason);
	}
}

void patching_add_sites(struct jump_engine *jump, const struct site *const *sites, size_t count)
{
	AUTO(vector_free) VECTOR(struct file_stubs *) changed = { 0 };
	AUTO(vector_free) site_vector too_large = { 0 };
	AUTO(vector_free) site_vector unsafe = { 0 };
	AUTO(map_free) struct map seen = { 0 };
	hit_format_vector *formats = &jump->rings.formats;

	for (const struct site *const *site = sites; site < sites + count; site++) {
		struct file_stubs *file = file_of(jump, (*site)->binary);
		struct hit_format format = descriptor_format(*site, &jump->formats);

		vector_each(fetch, &(*site)->fetches)
			jump->reads_thread_locals |= base_is_thread_local(fetch->reg);
		while (formats->count <= (*site)->index)
			vector_push(formats, { 0 });
		formats->items[(*site)->index] = format;
		if (!format.words)
			vector_push(&too_large, *site);
		else if (go_site_lacks_goroutine(*site))
			vector_push(&unsafe, *site);
		else
			vector_push(&file->sites, *site);
		if (map_add(&seen, (uintptr_t)file))
			vector_push(&changed, file);
	}
	engine_refuse(&jump->engine.options, &too_large, 0, "its values do not fit in a record");
	engine_refuse(
		&jump->engine.options, &unsafe, 0,
		"it is in or next to Go assembly, which does not say what goroutine it is in");
	vector_each(file, &changed) {
		file_stubs_choose(*file);
		refuse_by_reason(jump, *file);
	}
}

void patching_describe(const struct jump_engine *jump, struct buffer *out)
{
	AUTO(map_free) struct map seen = { 0 };

	vector_each(site, &jump->engine.options.plan->sites) {
		const struct file_stubs *file = map_get(&jump->files, (uintptr_t)(*site)->binary);

		if (map_add(&seen, (uintptr_t)file))
			windows_describe(file->windows, out);
	}
}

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
	struct file_stubs *file = file_of(round->jump, loaded->binary);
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
		    !file_of(jump, loaded.binary)->windows)
			file_stubs_choose(file_of(jump, loaded.binary));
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

static void forget_file(struct file_stubs *file)
{
	if (file)
		file_stubs_free(file);
	free(file);
}

/* A build or a test suite runs programs by the hundred, and deletes many. */
void patching_reclaim(struct jump_engine *jump, struct map *deleted)
{
	enum {
		SPARE_FILES = 32
	};
	const struct binary_cache *cache = &jump->engine.options.files->cache;
	AUTO(map_free) struct map in_use = { 0 };
	struct stat info;

	if (cache->binaries.count <= jump->open_files + SPARE_FILES)
		return;
	map_each(slot, &jump->processes) {
		vector_each(placed, &((const struct patched_process *)slot->value)->space->files)
			map_add(&in_use, (uintptr_t)placed->binary);
	}
	vector_each(binary, &cache->binaries) {
		if (map_get(&in_use, (uintptr_t)*binary) || fstat((*binary)->fd, &info) != 0 ||
		    info.st_nlink)
			continue;
		map_add(deleted, (uintptr_t)*binary);
		forget_file(map_take(&jump->files, (uintptr_t)*binary));
	}
	jump->open_files = cache->binaries.count - deleted->count;
}

static bool make_calls(void)
{
	uint32_t word = 1, copy = 0;
	struct timespec now;
	char comm[COMM_SIZE];

	return syscall(SYS_gettid) > 0 && syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now) == 0 &&
	       syscall(SYS_tkill, gettid(), 0) == 0 && prctl(PR_GET_NAME, comm) == 0 &&
	       syscall(SYS_futex, &word, FUTEX_WAKE, 1) == 0 &&
	       proc_read_memory(getpid(), (uintptr_t)&word, &copy, sizeof(copy));
}

bool patching_may_make_calls(void)
{
	return seccomp_allows(make_calls);
}

void patching_free(struct jump_engine *jump)
{
	map_each(slot, &jump->files)
		forget_file(slot->value);
	map_free(&jump->files);
	map_free(&jump->warned);
	arena_free(&jump->formats);
}
