// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/late_load.h"

#include "base/clock.h"
#include "base/text.h"
#include "process/follow.h"

#define LOOK_EVERY_NS (5 * MILLISECOND)
#define LOOK_COST_NS (200 * MICROSECOND) /* a process's share, to keep utrace near idle */
#define SEARCH_EVERY_NS SECOND		 /* for a library that took the place of one of its size */

#define MAX_START_NS (5 * SECOND) /* of a program that may copy its code */
#define STOP_COST_NS (5 * MICROSECOND)

#define CHANGED ((void *)-1)

/* `since_ns` is when the process was last seen without the files, or 0 if it is being held. */
static void arm_found(struct late_load *late_load, pid_t pid, const struct mapping *mapping,
		      uint64_t since_ns)
{
	search_again(late_load->search, pid, mapping);
	if (!late_load->search->found.count)
		return;

	const char *path = late_load->search->found.items[0].items[0].binary->path;
	size_t added = arming_add(late_load->arming, pid);

	if (added && since_ns)
		report(late_load->reporter, REPORT_WARNING,
		       "armed %zu function%s in %s up to %ju ms after it was loaded; any calls until then are missing",
		       added, plural(added), path,
		       (uintmax_t)((clock_now_ns() - since_ns) / MILLISECOND + 1));
	else if (added)
		report(late_load->reporter, REPORT_DETAIL, "armed %zu function%s in %s", added,
		       plural(added), path);
}

bool late_load_begin(struct late_load *late_load, struct error *err)
{
	const struct binary *copier = late_load->arming->engine->copier;
	struct target *target = late_load->target;

	late_load->search->files.is_offline = target->program || target->observer;
	late_load->window_ns = clock_now_ns();
	/* A running process may have loaded a file since it was searched. */
	vector_each(root, &target->roots) {
		if (target->observer && !target->program && search_is_waiting(late_load->search))
			arm_found(late_load, root->pid, NULL, 0);
	}
	/* Children inherit such an engine's sites, whether or not they are to be traced. */
	if (target->observer)
		return follow_begin(target, true, err);
	if (target->program && search_is_waiting(late_load->search)) {
		report(late_load->reporter, REPORT_DETAIL,
		       "following the program with ptrace, because a pattern waits");
		return follow_begin(target, late_load->follows_children, err);
	}
	if (target->program && copier) {
		report(late_load->reporter, REPORT_DETAIL,
		       "following the program's start with ptrace, because it may copy its code");
		late_load->release_ns = clock_now_ns() + MAX_START_NS;
		return follow_begin(target, late_load->follows_children, err);
	}
	if (late_load->search->options.file && copier && !copier->soname)
		report(late_load->reporter, REPORT_WARNING,
		       "%s may copy its code to huge pages; a process that does so during the trace "
		       "copies the probes too, and dies of SIGTRAP",
		       copier->path);
	target_release(target);
	if (!search_is_waiting(late_load->search))
		return true;
	vector_each(root, &target->roots)
		map_put(&late_load->watched, root->pid, CHANGED);
	late_load->last_look_ns = clock_now_ns();
	return true;
}

static void mention_exec(struct late_load *late_load, pid_t pid)
{
	if (late_load->has_moved_on || !target_has_root(late_load->target, pid) ||
	    !late_load->arming->plan.sites.count ||
	    (late_load->search->has_library && !late_load->search->options.wants_allocators) ||
	    search_is_waiting(late_load->search))
		return;

	ino_t inode = proc_executable_inode(pid);

	late_load->has_moved_on = inode && inode != late_load->search->first->inode &&
				  !plan_has_inode(&late_load->arming->plan, inode);
	if (late_load->has_moved_on)
		report(late_load->reporter, REPORT_WARNING,
		       "process %d now runs another program, which is not searched (try --wait)",
		       pid);
}

/* Whether the record is from a process that ptrace holds as each file is loaded. */
static bool is_held(struct late_load *late_load, const struct record *record)
{
	uint64_t since_ns = (uintptr_t)map_get(&late_load->unheld, record->pid);
	bool is_detached = map_get(&late_load->detached, record->pid);

	if (!late_load->search->options.argv)
		return false;
	if (!since_ns || record->time_ns < since_ns ||
	    (!is_detached && record->kind != RECORD_MAP && record->kind != RECORD_END))
		return true;
	if (record->kind == RECORD_BIRTH) {
		map_put(&late_load->unheld, record->birth.pid, (void *)since_ns);
		map_add(&late_load->detached, record->birth.pid);
	} else if (record->kind == RECORD_END && !proc_live_thread(record->pid)) {
		map_take(&late_load->unheld, record->pid);
		map_take(&late_load->detached, record->pid);
	}
	return false;
}

void late_load_note(struct late_load *late_load, const struct record *record)
{
	if (record->kind == RECORD_EXEC)
		mention_exec(late_load, record->pid);
	if (!late_load->last_look_ns || is_held(late_load, record))
		return;
	/* This finds a library that was loaded and unloaded between two polls. */
	if (record->kind == RECORD_MAP && late_load->arming->is_tracing)
		arm_found(late_load, record->pid, record->mapping,
			  record->time_ns + late_load->arming->engine->clock_offset_ns);
	if (record->kind == RECORD_BIRTH && record->birth.pid != record->pid &&
	    late_load->follows_children)
		map_put(&late_load->watched, record->birth.pid, CHANGED);
	if (record->kind != RECORD_EXEC)
		return;
	map_put(&late_load->watched, record->pid, CHANGED);
	if (!proc_live_thread(record->pid) && !late_load->has_missed) {
		late_load->has_missed = true;
		report(late_load->reporter, REPORT_WARNING,
		       "process %d ran a program that ended before it could be searched; to catch those, "
		       "name the file by its path (PATTERN@/path)",
		       record->pid);
	}
}

static void look_at_watched(struct late_load *late_load)
{
	AUTO(vector_free) pid_vector ended = { 0 };
	uint64_t now_ns = clock_now_ns(), since_ns = late_load->last_look_ns;
	bool searches_all = now_ns - late_load->last_search_ns >= SEARCH_EVERY_NS;

	if (now_ns - since_ns < LOOK_EVERY_NS + late_load->watched.count * LOOK_COST_NS)
		return;
	late_load->last_look_ns = now_ns;
	map_each(slot, &late_load->watched) {
		pid_t pid = (pid_t)slot->key;
		long size = maps_code_size(pid);
		bool has_changed = slot->value != (void *)(size + 1);

		if (size < 0) {
			vector_push(&ended, pid);
		} else if (has_changed || searches_all) {
			slot->value = (void *)(size + 1);
			arm_found(late_load, pid, NULL,
				  has_changed ? since_ns : late_load->last_search_ns);
		}
	}
	vector_each(pid, &ended)
		map_take(&late_load->watched, *pid);
	if (searches_all)
		late_load->last_search_ns = now_ns;
}

/*
 * The stops make a system call some hundred times slower. They end for a process that has what the
 * patterns wait for, and its mappings are then watched as an attached one's are.
 */
static void spare_if_settled(struct late_load *late_load, pid_t pid)
{
	if (!search_is_waiting(late_load->search)) {
		follow_let_go(late_load->target, pid);
		return;
	}
	if (!search_is_settled(late_load->search, pid))
		return;
	report(late_load->reporter, REPORT_DETAIL,
	       "no longer stopping process %d, which has what the patterns wait for", pid);
	/* It attaches at the process's exit, which fails unless utrace has seen that coming. */
	if (mapped_files_has_leak_sanitizer(&late_load->search->files, pid) ||
	    !follow_coast(late_load->target, pid)) {
		follow_let_go(late_load->target, pid);
		map_add(&late_load->detached, pid);
	}
	map_put(&late_load->unheld, pid, (void *)engine_now_ns(late_load->arming->engine));
	map_put(&late_load->watched, pid, CHANGED);
	late_load->last_look_ns = clock_now_ns();
}

void late_load_receive(struct late_load *late_load, const struct follow_event *event)
{
	struct engine *engine = late_load->arming->engine;
	pid_t pid = event->pid;
	bool is_traced = engine->ops->before_load(engine, event);

	if (event->kind == FOLLOW_RELEASE && search_is_waiting(late_load->search))
		report(late_load->reporter, REPORT_WARNING,
		       "let go of process %d, which is to have another tracer; the files that it loads from now on "
		       "are not searched",
		       pid);
	else if (event->kind == FOLLOW_BUSY)
		spare_if_settled(late_load, pid);
	if (event->kind == FOLLOW_EXEC && map_take(&late_load->unheld, pid))
		map_take(&late_load->watched, pid);
	if ((event->kind == FOLLOW_EXEC || event->kind == FOLLOW_CODE) && is_traced &&
	    search_is_waiting(late_load->search))
		arm_found(late_load, pid, NULL, 0);
	engine->ops->after_load(engine, event);
}

static void check_cost(struct late_load *late_load)
{
	uint64_t now_ns = clock_now_ns(),
		 stops = late_load->target->stops - late_load->window_stops;

	if (late_load->has_slowed || late_load->target->observer ||
	    !search_is_waiting(late_load->search) || now_ns - late_load->window_ns < SECOND)
		return;
	late_load->has_slowed = stops * STOP_COST_NS > (now_ns - late_load->window_ns) / 10;
	late_load->window_ns = now_ns;
	late_load->window_stops += stops;
	if (late_load->has_slowed)
		report(late_load->reporter, REPORT_WARNING,
		       "waiting for a pattern is slowing the program's system calls; name the file by its path "
		       "(PATTERN@/path), which needs no waiting");
}

void late_load_step(struct late_load *late_load, bool is_tracing)
{
	check_cost(late_load);
	if (late_load->release_ns && clock_now_ns() >= late_load->release_ns) {
		follow_let_go(late_load->target, 0);
		late_load->release_ns = 0;
	}
	if (!is_tracing)
		follow_end(late_load->target);
	else if (late_load->watched.count)
		look_at_watched(late_load);
}

void late_load_free(struct late_load *late_load)
{
	map_free(&late_load->watched);
	map_free(&late_load->unheld);
	map_free(&late_load->detached);
}
