// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/arming.h"

#include <sys/param.h>
#include <sys/stat.h>

#include "base/text.h"
#include "engine/uprobe/cleanup.h"
#include "engine/uprobe/compaction.h"
#include "engine/uprobe/ftrace.h"
#include "engine/uprobe/perf.h"
#include "process/follow.h"

struct users {
	const struct plan *plan;
	pid_vector pids;
};

static void add_user(pid_t pid, const struct mapping *mapping, void *context)
{
	struct users *users = context;

	if (plan_has_inode(users->plan, mapping->inode) &&
	    (!users->pids.count || *vector_last(&users->pids) != pid))
		vector_push(&users->pids, pid);
}

void arming_admit(struct session *session, pid_t pid)
{
	struct users users = { .plan = &session->plan };

	if (pid) {
		vector_push(&users.pids, pid);
	} else if (session->config->file) {
		maps_visit_all(add_user, &users);
	} else {
		vector_each(root, &session->target.roots)
			vector_push(&users.pids, root->pid);
	}
	site_watch_admit(&session->site_watch, session->defined_sites, &users.pids);
	vector_free(&users.pids);
}

bool arming_plan(struct session *session, pid_t pid, struct error *err)
{
	bool is_planned = true;

	vector_each(matches, &session->search.found)
		is_planned = is_planned && plan_add(&session->plan, matches, err);
	search_clear_found(&session->search);
	if (is_planned && session->config->mode == MODE_TRACE)
		arming_admit(session, pid);
	return is_planned;
}

bool arming_claim(struct session *session, struct error *err)
{
	size_t removed;

	if (!cleanup_dead_runs(&removed, err))
		report(session->reporter, REPORT_WARNING, "%s", err->text);
	if (removed)
		report(session->reporter, REPORT_DETAIL, "removed what %zu dead run%s left behind",
		       removed, plural(removed));
	if (!instance_open(&session->instance, err))
		return false;
	session->probes.instance = session->instance;
	return true;
}

/* Why the ftrace ring cannot work, or NULL. */
static const char *ftrace_obstacle(const struct config *config)
{
	if (config->wants_stacks || config->profile_hz)
		return "stacks are wanted";
	return ring_is_in_pid_namespace() ? "utrace is in a PID namespace" : NULL;
}

/* The search does not know of those in which only the returns of imports are probed. */
static bool has_library(const struct plan *plan)
{
	map_each(slot, &plan->files) {
		const struct binary *binary = (const struct binary *)slot->key;

		if (binary->soname)
			return true;
	}
	return false;
}

static bool is_run_by_others(const struct session *session)
{
	AUTO(vector_free) pid_vector runners = { 0 };

	map_each(slot, &session->plan.files) {
		const struct binary *binary = (const struct binary *)slot->key;

		proc_list_runners(binary->inode, &runners);
	}
	vector_each(pid, &runners) {
		if (!target_has_root(&session->target, *pid))
			return true;
	}
	return false;
}

/* How its probes would reach processes that are not traced, or NULL. */
static const char *ftrace_harm(const struct session *session)
{
	if (session->config->file)
		return NULL;
	if (session->search.has_library || has_library(&session->plan))
		return "a library is probed";
	if (search_is_waiting(&session->search))
		return "a pattern waits";
	if (session->config->ignores_children)
		return "children are not traced";
	if (site_watch_find_copier(&session->site_watch))
		return "the program may copy its code, and another run of it would copy the probes";
	return is_run_by_others(session) ? "another process maps the program" : NULL;
}

/* The kernel takes the perf events off it at the exec, and a short run ends before that is seen. */
static void warn_of_set_uid(const struct session *session)
{
	struct stat info;

	map_each(slot, &session->plan.files) {
		const struct binary *binary = (const struct binary *)slot->key;

		if (binary != session->search.first && !search_is_waiting(&session->search) &&
		    fstat(binary->fd, &info) == 0 && (info.st_mode & (S_ISUID | S_ISGID)))
			report(session->reporter, REPORT_WARNING,
			       "%s is set-uid or set-gid, so the perf ring may not see the first calls "
			       "of each run (--ring=ftrace does)",
			       binary->path);
	}
}

static bool open_ring(struct session *session, struct error *err)
{
	const struct config *config = session->config;
	const char *against = ftrace_obstacle(config);
	struct ring_options options = {
		.probes = &session->probes,
		.tracepoints = &session->tracepoints,
		.buffer_size = config->buffer_size,
		.follows_children = !config->ignores_children || config->file,
		.wants_stacks = config->wants_stacks,
		.wants_mappings = search_is_waiting(&session->search),
		.profile_hz = config->profile_hz,
	};

	if (against && config->ring == RING_FTRACE)
		return fail(err, "--ring=ftrace cannot work, because %s", against);
	if (config->ring == RING_AUTO)
		against = against ?: ftrace_harm(session);

	bool is_perf = against || config->ring == RING_PERF;
	const char *reason = config->file ? "every process is to be traced"
					  : "no other process maps the probed files";

	report(session->reporter, REPORT_DETAIL, "using the %s ring: %s",
	       is_perf ? "perf" : "ftrace",
	       config->ring == RING_AUTO ? against ?: reason : "that was asked for");
	if (is_perf && !config->file)
		warn_of_set_uid(session);
	return (is_perf ? perf_open : ftrace_open)(options, &session->ring, err);
}

/* Gives the sites that it has defined. */
static bool define_new(struct session *session, site_vector *out, struct error *err)
{
	const site_vector *sites = &session->plan.sites;

	for (; session->defined_sites < sites->count; session->defined_sites++) {
		if (!sites->items[session->defined_sites]->is_refused)
			vector_push(out, sites->items[session->defined_sites]);
	}
	return !out->count || probes_define(&session->probes, out->items, out->count, err);
}

static bool enable_new(struct session *session, const site_vector *sites, struct error *err)
{
	AUTO(vector_free) site_vector refused = { 0 };

	if (!probes_enable(&session->probes, session->ring, err))
		return false;
	vector_each(site, sites) {
		if ((*site)->is_refused)
			vector_push(&refused, *site);
	}
	plan_refuse(&session->plan, &refused, "the kernel refuses one of its instructions");
	return true;
}

static bool follow_roots(struct session *session, struct error *err)
{
	struct ring *ring = session->ring;

	session->address_spaces.is_used =
		session->config->wants_stacks || session->config->profile_hz;
	if (session->config->file)
		return ring->ops->follow(ring, EVERY_PROCESS, err);
	vector_each(root, &session->target.roots) {
		if (!ring->ops->follow(ring, root->pid, err))
			return false;
		if (session->address_spaces.is_used)
			address_spaces_prepare(&session->address_spaces, &session->search.files,
					       root->pid);
	}
	return true;
}

/* The events are defined before the threads are listed, or an old kernel does not filter them. */
bool arming_start(struct session *session, struct error *err)
{
	AUTO(vector_free) site_vector sites = { 0 };

	if (!define_new(session, &sites, err) || !open_ring(session, err) ||
	    !follow_roots(session, err) || !enable_new(session, &sites, err))
		return false;
	session->start_ns = ring_now_ns(session->ring);
	session->site_watch.clock_offset_ns = session->ring->clock_offset_ns;
	return session->ring->ops->start(session->ring, err);
}

void arming_adopt(struct session *session, pid_t pid, enum missing_events missing)
{
	struct ring *ring = session->ring;
	struct error err;

	if (ring->ops->adopt && !ring->ops->adopt(ring, pid, missing, &err))
		report(session->reporter, REPORT_WARNING, "process %d is not traced in full: %s",
		       pid, err.text);
}

void arming_adopt_followed(struct session *session)
{
	AUTO(vector_free) pid_vector processes = { 0 };

	follow_list_processes(&session->target, &processes);
	vector_each(pid, &processes)
		arming_adopt(session, *pid, MISSING_NONE);
}

void arming_remove_refused(struct session *session)
{
	struct error err;

	if (!session->site_watch.has_refused)
		return;
	session->site_watch.has_refused = false;
	arming_adopt_followed(session);
	if (!compaction_remove_refused(&session->probes, session->ring, &err))
		report(session->reporter, REPORT_WARNING, "%s", err.text);
}

size_t arming_add(struct session *session, pid_t pid)
{
	if (!session->search.found.count)
		return 0;

	AUTO(vector_free) site_vector sites = { 0 };
	const char *path = session->search.found.items[0].items[0].binary->path;
	size_t before = plan_count_functions(&session->plan);
	struct error err;

	arming_adopt_followed(session);
	if (pid)
		arming_adopt(session, pid, MISSING_NONE);
	if (arming_plan(session, pid, &err) && define_new(session, &sites, &err) &&
	    enable_new(session, &sites, &err))
		return MAX(plan_count_functions(&session->plan), before) - before;
	report(session->reporter, REPORT_WARNING, "%s is not traced: %s", path, err.text);
	return 0;
}
