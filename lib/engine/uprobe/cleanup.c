// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/cleanup.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <tracefs.h>

#include "base/text.h"
#include "base/vector.h"
#include "engine/uprobe/tracefs_io.h"
#include "engine/uprobe/unkillable.h"

typedef VECTOR(char *) name_vector;

static void names_free(name_vector *names)
{
	vector_each(name, names)
		free(*name);
	vector_free(names);
}

#define names_free_by_scope names_free

/* Read ahead, because removing entries makes tracefs skip others. Closes `dir`. */
static void names_read(DIR *dir, name_vector *names)
{
	for (const char *name; (name = directory_next(dir));)
		vector_push(names, string_copy(name));
	if (dir)
		closedir(dir);
}

/*
 * An event's own `enable` file must not be opened here. If its instance or the event is being
 * removed just then, Linux 6.1 uses freed memory, and may leave some instance busy for good.
 */
static bool is_off_in(const char *instance_path, const char *line)
{
	AUTO(free) char *enabled = tracefs_io_read("%s/set_event", instance_path);

	return enabled ? !strstr(enabled, line) : errno == ENOENT || errno == ENODEV;
}

static bool is_off_everywhere(const char *name, const char *event)
{
	AUTO(free) char *line = string_format("%s:%s\n", name, event);
	AUTO(names_free) name_vector instances = { 0 };

	names_read(tracefs_io_list("instances"), &instances);
	vector_each(instance, &instances) {
		AUTO(free) char *path = string_format("instances/%s", *instance);

		if (!is_off_in(path, line))
			return false;
	}
	return is_off_in(".", line);
}

bool cleanup_event(const char *name, const char *event, struct error *err)
{
	AUTO(free) char *command = string_format("-:%s/%s\n", name, event);

	if (!is_off_everywhere(name, event))
		return fail(err,
			    "cannot remove the probes %s/%s: another tracer has enabled them "
			    "(when it has ended, run utrace --cleanup)",
			    name, event);
	return tracefs_io_write(command, "uprobe_events") || errno == ENOENT ||
	       fail_errno(err, "cannot remove the probes %s/%s", name, event);
}

DEFINE_AUTO(struct tracefs_instance *, tracefs_instance_free)

/* Whoever has one of its files open, if only to look, makes it busy for that long. */
static bool remove_instance(const char *name, struct error *err)
{
	enum {
		ATTEMPTS = 100,
		PAUSE_US = 10000
	};
	AUTO(tracefs_instance_free)
	struct tracefs_instance *instance = tracefs_instance_alloc(NULL, name);

	for (int attempt = 1; instance && tracefs_instance_destroy(instance) != 0; attempt++) {
		if (errno == ENOENT || errno == ENODEV)
			break;
		if (errno != EBUSY || attempt == ATTEMPTS)
			return fail_errno(err, "cannot remove the tracefs instance %s", name);
		usleep(PAUSE_US);
	}
	return true;
}

bool cleanup_run(const char *name, struct error *err)
{
	AUTO(names_free) name_vector events = { 0 };

	unkillable_write("0", "instances/%s/events/%s/enable", name, name);

	bool is_clean = remove_instance(name, err);

	names_read(tracefs_io_list("events/%s", name), &events);
	vector_each(event, &events) {
		if (!text_in_list(*event, "enable filter"))
			is_clean &= cleanup_event(name, *event, err);
	}
	return is_clean;
}

static bool is_run_name(const char *name)
{
	if (!text_starts(name, RUN_PREFIX))
		return false;
	name += strlen(RUN_PREFIX);

	size_t digits = strspn(name, "0123456789");

	return digits && name[digits] == '_' &&
	       strspn(name + digits + 1, "0123456789abcdef") == 8 && !name[digits + 9];
}

/* A run makes its instance before its events, and turns them off before it removes the instance. */
static bool sweep_if_dead(const char *name, size_t *removed, struct error *err)
{
	AUTO(close) int lock = tracefs_io_open(O_RDONLY | O_DIRECTORY, "instances/%s", name);
	AUTO(closedir) DIR *events = NULL;

	if (lock >= 0 ? flock(lock, LOCK_EX | LOCK_NB) != 0
		      : errno != ENOENT || !(events = tracefs_io_list("events/%s", name)))
		return true;
	if (!cleanup_run(name, err))
		return false;
	++*removed;
	return true;
}

bool cleanup_dead_runs(size_t *removed, struct error *err)
{
	AUTO(names_free) name_vector names = { 0 };
	bool is_clean = true;

	*removed = 0;
	names_read(tracefs_io_list("instances"), &names);
	names_read(tracefs_io_list("events"), &names);
	vector_each(name, &names) {
		if (is_run_name(*name))
			is_clean &= sweep_if_dead(*name, removed, err);
	}
	return is_clean;
}
