// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/instance.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <tracefs.h>

#include "engine/uprobe/cleanup.h"
#include "engine/uprobe/tracefs_io.h"
#include "process/helper.h"
#include "process/kernel_features.h"
#include "process/proc.h"

struct duty {
	const char *name;
	pid_t owner;
};

static int lock_instance(const char *name)
{
	AUTO(close) int lock = tracefs_io_open(O_RDONLY | O_DIRECTORY, "instances/%s", name);

	return lock >= 0 && flock(lock, LOCK_SH) == 0 ? take_fd(&lock) : -1;
}

/* Until it is locked, another run may take the instance for a dead one and remove it. */
static int make_instance(const char *name, int *lock_fd)
{
	for (;;) {
		struct tracefs_instance *instance = tracefs_instance_create(name);

		if (!instance && errno != ENOENT)
			return errno ?: EIO;
		tracefs_instance_free(instance);

		AUTO(close) int lock = lock_instance(name);

		if (lock < 0 && errno != ENOENT)
			return errno;
		if (lock >= 0 && tracefs_instance_exists(name)) {
			*lock_fd = take_fd(&lock);
			return 0;
		}
		if (!tracefs_dir_exists(NULL, "instances"))
			return ENOENT;
	}
}

/*
 * The janitor makes the instance itself, so that there is no moment at which it exists unwatched.
 * It waits for the owner's end and not for the socket's, which can come while the owner's perf
 * events are still closing; and then for the owner's lock, which a child of unkillable.h may hold
 * on.
 */
static void janitor(int socket, void *context)
{
	const struct duty *duty = context;
	struct pollfd owner = { .fd = proc_open_pidfd(duty->owner), .events = POLLIN };
	struct error err;
	int lock = -1;

	if (owner.fd < 0)
		return;

	int result = make_instance(duty->name, &lock);

	helper_greet(socket, result);
	if (result == 0)
		tracefs_io_write("mono", "instances/%s/trace_clock", duty->name);
	if (result != 0 || helper_is_dismissed(socket))
		return;
	while (poll(&owner, 1, -1) < 1 || (flock(lock, LOCK_EX) != 0 && errno == EINTR))
		;
	cleanup_run(duty->name, &err);
}

bool instance_open(struct instance **out, struct error *err)
{
	AUTO(free) struct instance *instance = NEW(struct instance);
	struct duty duty = { instance->name, getpid() };
	AUTO(close) int socket = -1;
	unsigned salt = 0;
	int result;

	if (!kernel_features_draw_run_id(&salt, sizeof(salt), err))
		return false;
	snprintf(instance->name, sizeof(instance->name), RUN_PREFIX "%d_%08x", duty.owner, salt);
	if (!helper_start_janitor(janitor, &duty, &socket, &result, err))
		return false;
	errno = result;
	if (result != 0 || (instance->lock_fd = lock_instance(instance->name)) < 0)
		return fail_errno(err, "cannot make a tracefs instance");
	instance->janitor_fd = take_fd(&socket);
	*out = TAKE(instance);
	return true;
}

bool instance_close(struct instance *instance, struct error *err)
{
	bool is_clean = cleanup_run(instance->name, err);

	helper_dismiss(instance->janitor_fd);
	close(instance->janitor_fd);
	close(instance->lock_fd);
	free(instance);
	return is_clean;
}
