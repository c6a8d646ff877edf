// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/attach.h"

#include "process/process_list.h"

/* Without `files`, any program will do. One that has ended is no failure. */
static bool add_found(struct target *target, pid_t pid, struct mapped_files *files,
		      struct error *err)
{
	struct binary *executable;

	if (target_has_root(target, pid))
		return true;
	if ((files && !mapped_files_open_executable(files, pid, &executable, err)) ||
	    !target_attach(target, pid, err))
		return proc_is_ending(pid);
	vector_last(&target->roots)->is_found = true;
	return true;
}

static void pass_over(struct target *target, pid_t pid, const struct error *err,
		      struct reporter *reporter)
{
	if (map_add(&target->left_out, pid))
		report(reporter, REPORT_WARNING, "process %d is left out: %s", pid, err->text);
}

static bool attach_named(struct target *target, const char *name, struct mapped_files *files,
			 struct error *err)
{
	AUTO(vector_free) pid_vector named = { 0 };
	bool has_any = false;

	process_list_named(name, &named);
	vector_each(pid, &named) {
		if (!add_found(target, *pid, files, err)) {
			if (!has_any && pid == vector_last(&named))
				return false;
			pass_over(target, *pid, err, files->reporter);
		}
		has_any |= target_has_root(target, *pid);
	}
	return has_any || fail(err, "cannot attach to '%s': no process has that name", name);
}

static void list_family(const struct target *target, pid_vector *out)
{
	vector_each(root, &target->roots) {
		if (root->pidfd >= 0)
			vector_push(out, root->pid);
	}
	process_list_descendants(out);
}

bool attach_processes(struct target *target, struct mapped_files *files, struct error *err)
{
	const struct wanted_processes *wanted = &target->wanted;
	AUTO(vector_free) pid_vector family = { 0 };

	vector_each(pid, wanted->pids) {
		if (!target_attach(target, *pid, err))
			return false;
	}
	for (size_t i = 0; i < wanted->name_count; i++) {
		if (!attach_named(target, wanted->names[i], files, err))
			return false;
	}
	if (wanted->has_descendants)
		list_family(target, &family);
	vector_each(pid, &family) {
		if (!add_found(target, *pid, files, err))
			pass_over(target, *pid, err, files->reporter);
	}
	return true;
}

/* One that runs another program than the roots is not searched, like a child that is born later. */
void attach_newcomers(struct target *target)
{
	const struct wanted_processes *wanted = &target->wanted;
	AUTO(vector_free) pid_vector found = { 0 };
	struct error unused;

	if (wanted->has_descendants)
		list_family(target, &found);
	for (size_t i = 0; i < wanted->name_count; i++)
		process_list_named(wanted->names[i], &found);
	vector_each(pid, &found) {
		if (!map_get(&target->left_out, *pid))
			add_found(target, *pid, NULL, &unused);
	}
}
