// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/site_watch.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/name_list.h"
#include "base/text.h"
#include "binary/hugify.h"
#include "engine/uprobe/liveness.h"

#define MIN_PAUSE_NS (100 * MILLISECOND)

enum {
	PAUSE_PER_COST = 500
};

static void add_process(struct site_watch *watch, pid_t pid)
{
	map_add(&watch->processes, pid);
}

void site_watch_note(struct site_watch *watch, const struct record *record)
{
	if (record->kind == RECORD_HIT && record->pid != watch->last_hit)
		add_process(watch, watch->last_hit = record->pid);
	else if (record->kind == RECORD_BIRTH && !watch->engine->options.is_system_wide &&
		 !watch->engine->options.ignores_children)
		add_process(watch, record->birth.pid);
}

const struct binary *site_watch_find_copier(const struct site_watch *watch)
{
	map_each(slot, &watch->engine->options.plan->files) {
		if (hugify_is_possible((struct binary *)slot->key))
			return (struct binary *)slot->key;
	}
	return NULL;
}

/* Whether another program has the process under ptrace. */
static bool check_debugger(struct site_watch *watch, pid_t pid)
{
	long tracer = proc_status_number(pid, "TracerPid");

	if (tracer <= 0 || tracer == getpid())
		return false;

	AUTO(free) char *name = file_read("/proc/%ld/comm", tracer);

	/* That one sets no breakpoints of its own. */
	if (text_equal(name ?: "", "utrace\n"))
		return false;
	if (!map_add(&watch->debuggers, tracer))
		return true;
	report(watch->engine->options.reporter, REPORT_WARNING,
	       "process %d has a debugger or another tracer (%.*s, pid %ld); a breakpoint on a "
	       "probed instruction can hide calls, and kills the process if it outlasts utrace",
	       pid, (int)strcspn(name ?: "", "\n"), name ?: "", tracer);
	return true;
}

static void refuse_writable_segments(const struct site_watch *watch, size_t first)
{
	const struct plan *plan = watch->engine->options.plan;
	AUTO(vector_free) site_vector writable = { 0 };

	for (size_t i = first; i < plan->sites.count; i++) {
		const struct site *site = plan->sites.items[i];

		if (binary_segment_at(site->binary, site->vaddr)->is_writable)
			vector_push(&writable, site);
	}
	engine_refuse(&watch->engine->options, &writable, 0,
		      "its code is in a writable segment, where the kernel plants no probe");
}

static void refuse(const struct site_watch *watch, pid_t pid, enum liveness kind,
		   const site_vector *sites, uint64_t since_ns)
{
	AUTO(free)
	char *reason = string_format("in process %d, its code %s", pid, liveness_describe(kind));

	engine_refuse(&watch->engine->options, sites, since_ns, reason);
}

struct mappers {
	const struct plan *plan;
	pid_vector pids;
};

static void add_mapper(pid_t pid, const struct mapping *mapping, void *context)
{
	struct mappers *mappers = context;

	if (plan_has_inode(mappers->plan, mapping->inode) &&
	    (!mappers->pids.count || *vector_last(&mappers->pids) != pid))
		vector_push(&mappers->pids, pid);
}

/* Process `pid` or, if that is 0, those that the run began with. */
static pid_vector list_processes(const struct engine_options *options, pid_t pid)
{
	struct mappers mappers = { .plan = options->plan };

	if (pid) {
		vector_push(&mappers.pids, pid);
	} else if (options->is_system_wide) {
		maps_visit_all(add_mapper, &mappers);
	} else {
		vector_each(root, &options->target->roots)
			vector_push(&mappers.pids, root->pid);
	}
	return mappers.pids;
}

/* A probe is planted in every process or in none, so it is kept if it harms none and may serve. */
void site_watch_screen(struct site_watch *watch, size_t first, pid_t only_pid)
{
	AUTO(vector_free) pid_vector processes = list_processes(&watch->engine->options, only_pid);
	const site_vector *sites = &watch->engine->options.plan->sites;
	bool is_alone = processes.count == 1 && !watch->engine->options.is_system_wide;

	refuse_writable_segments(watch, first);
	vector_each(pid, &processes) {
		AUTO(liveness_check_free)
		struct liveness_check check = { watch->engine->options.files, *pid,
						.reads_code = true,
						.has_debugger = check_debugger(watch, *pid) };

		add_process(watch, *pid);
		if (first < sites->count)
			liveness_check(&check, sites->items + first, sites->count - first);
		for (enum liveness kind = 0; kind < LIVENESS_KINDS; kind++) {
			if (check.dead[kind].count &&
			    (is_alone || kind == SITE_COPIED || kind == SITE_PATCHED))
				refuse(watch, *pid, kind, &check.dead[kind], 0);
		}
	}
}

static const struct traced *function_of(const struct site *site)
{
	vector_each(action, &site->actions) {
		if (action_reports(action->kind))
			return action->entry.traced;
	}
	return site->cause;
}

static void report_dead(struct site_watch *watch, pid_t pid, enum liveness kind,
			const site_vector *sites)
{
	AUTO(name_list_free) struct name_list names = { 0 };

	vector_each(site, sites) {
		const struct traced *traced = function_of(*site);

		if (traced && !traced->is_dropped && !site_is_withdrawn(*site) &&
		    map_add(&watch->reported, (uintptr_t)traced))
			name_list_add(&names, (uintptr_t)traced, traced->function.name);
	}
	if (name_list_count(&names))
		report(watch->engine->options.reporter, REPORT_WARNING,
		       "calls of %s cannot be seen in process %d: the code %s",
		       name_list_end(&names), pid, liveness_describe(kind));
}

/* The next process to run this program would copy them too, and may not be held. */
static void give_up_copied(struct site_watch *watch, pid_t pid, const site_vector *sites)
{
	AUTO(vector_free) site_vector fresh = { 0 };

	vector_each(site, sites) {
		if (!(*site)->is_refused)
			vector_push(&fresh, *site);
	}
	refuse(watch, pid, SITE_COPIED, &fresh, engine_now_ns(watch->engine));
	watch->has_refused |= fresh.count > 0;
}

static void check_process(struct site_watch *watch, pid_t pid, bool reads_code)
{
	const struct liveness_check options = { watch->engine->options.files, pid,
						.reads_code = reads_code,
						.expects_probes = !watch->has_ended,
						.removes_copied = true };
	AUTO(liveness_check_free) struct liveness_check first = options;

	liveness_check(&first, watch->engine->options.plan->sites.items,
		       watch->engine->options.plan->sites.count);
	for (enum liveness kind = 0; kind < LIVENESS_KINDS; kind++) {
		AUTO(liveness_check_free) struct liveness_check second = options;

		/* With the probes out, one that worked in a writable page would look dead. */
		if (!first.dead[kind].count || (watch->has_ended && kind != SITE_COPIED))
			continue;
		/* The process may have unloaded the file between the reads of its maps and code. */
		liveness_check(&second, first.dead[kind].items, first.dead[kind].count);
		if (kind == SITE_COPIED && !watch->has_ended)
			give_up_copied(watch, pid, &second.dead[kind]);
		else
			report_dead(watch, pid, kind, &second.dead[kind]);
	}
}

void site_watch_check(struct site_watch *watch, pid_t pid)
{
	check_process(watch, pid, false);
}

static void check_all(struct site_watch *watch, bool reads_code)
{
	AUTO(vector_free) pid_vector ended = { 0 };

	map_each(slot, &watch->processes) {
		pid_t pid = (pid_t)slot->key;

		if (!proc_live_thread(pid)) {
			vector_push(&ended, pid);
		} else if (watch->engine->options.plan->sites.count) {
			check_debugger(watch, pid);
			check_process(watch, pid, reads_code);
		}
	}
	vector_each(pid, &ended)
		map_take(&watch->processes, *pid);
}

void site_watch_step(struct site_watch *watch)
{
	uint64_t now_ns = clock_now_ns();

	if (now_ns < watch->next_mappings_ns)
		return;

	bool reads_code = watch->next_code_ns && now_ns >= watch->next_code_ns;
	uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	check_all(watch, reads_code);

	uint64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
	uint64_t next_ns = now_ns + MAX(MIN_PAUSE_NS, PAUSE_PER_COST * cost_ns);

	if (reads_code || !watch->next_code_ns)
		watch->next_code_ns = next_ns + MIN_PAUSE_NS;
	watch->next_mappings_ns = reads_code ? now_ns + MIN_PAUSE_NS : next_ns;
}

void site_watch_check_all(struct site_watch *watch)
{
	check_all(watch, false);
}

void site_watch_end(struct site_watch *watch)
{
	if (watch->has_ended)
		return;
	watch->has_ended = true;
	check_all(watch, false);
}

void site_watch_free(struct site_watch *watch)
{
	map_free(&watch->processes);
	map_free(&watch->reported);
	map_free(&watch->debuggers);
}
