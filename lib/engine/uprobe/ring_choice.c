// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/ring_choice.h"

#include <sys/stat.h>

/* Why the ftrace ring cannot work, or NULL. */
static const char *ftrace_obstacle(const struct engine *engine, const struct uprobe_options *own)
{
	if (engine->options.wants_stacks || own->profile_hz)
		return "stacks are wanted";
	if (engine->options.wants_switches)
		return "--cpu needs context switches";
	return proc_is_in_pid_namespace() ? "utrace is in a PID namespace" : NULL;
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

static bool is_run_by_others(const struct engine_options *options)
{
	AUTO(vector_free) pid_vector runners = { 0 };

	map_each(slot, &options->plan->files) {
		const struct binary *binary = (const struct binary *)slot->key;

		proc_list_runners(binary->inode, &runners);
	}
	vector_each(pid, &runners) {
		if (!target_has_root(options->target, *pid))
			return true;
	}
	return false;
}

/* How its probes would reach processes that are not traced, or NULL. */
static const char *ftrace_harm(const struct engine *engine, struct engine_outlook outlook)
{
	const struct engine_options *options = &engine->options;

	if (options->is_system_wide)
		return NULL;
	if (outlook.has_library || has_library(options->plan))
		return "a library is probed";
	if (outlook.awaits_files)
		return "a pattern waits";
	if (options->ignores_children)
		return "children are not traced";
	if (engine->copier)
		return "the program may copy its code, and another run of it would copy the probes";
	return is_run_by_others(options) ? "another process maps the program" : NULL;
}

/* The kernel takes the perf events off it at the exec, and a short run ends before that is seen. */
static void warn_of_set_uid(const struct engine_options *options, const struct binary *executable)
{
	struct stat info;

	map_each(slot, &options->plan->files) {
		const struct binary *binary = (const struct binary *)slot->key;

		if (binary != executable && fstat(binary->fd, &info) == 0 &&
		    (info.st_mode & (S_ISUID | S_ISGID)))
			report(options->reporter, REPORT_WARNING,
			       "%s is set-uid or set-gid, so the perf ring may not see the first calls "
			       "of each run (--ring=ftrace does)",
			       binary->path);
	}
}

bool ring_choose(const struct engine *engine, const struct uprobe_options *own,
		 struct engine_outlook outlook, bool *is_perf, struct error *err)
{
	const struct engine_options *options = &engine->options;
	const char *against = ftrace_obstacle(engine, own);
	const char *reason = options->is_system_wide ? "every process is to be traced"
						     : "no other process maps the probed files";

	if (against && own->ring == RING_FTRACE)
		return fail(err, "--ring=ftrace cannot work, because %s", against);
	if (own->ring == RING_AUTO)
		against = against ?: ftrace_harm(engine, outlook);
	*is_perf = against || own->ring == RING_PERF;
	report(options->reporter, REPORT_DETAIL, "using the %s ring: %s",
	       *is_perf ? "perf" : "ftrace",
	       own->ring == RING_AUTO ? against ?: reason : "that was asked for");
	if (*is_perf && !options->is_system_wide && !outlook.awaits_files)
		warn_of_set_uid(options, outlook.executable);
	return true;
}
