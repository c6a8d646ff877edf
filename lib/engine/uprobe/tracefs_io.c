// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/tracefs_io.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <tracefs.h>

#include "engine/uprobe/lockdown.h"

#define FORMAT_PATH(path, format)                    \
	char path[PATH_MAX];                         \
	va_list args;                                \
	va_start(args, format);                      \
	vsnprintf(path, sizeof(path), format, args); \
	va_end(args)

static bool check_uprobe_events(struct error *err)
{
	const char *top = tracefs_tracing_dir();

	if (!top)
		return fail(err,
			    "cannot trace: tracefs is not mounted and cannot be (the kernel needs "
			    "CONFIG_FTRACE, and a container must be privileged)");

	AUTO(free) char *path = string_format("%s/uprobe_events", top);
	AUTO(close) int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

	if (fd < 0 && errno == ENOENT)
		return fail(err, "cannot trace: this kernel has no uprobes (CONFIG_UPROBE_EVENTS)");
	return fd >= 0 || fail_errno(err, "cannot write to tracefs at %s", top);
}

bool tracefs_io_require(struct error *err)
{
	if (geteuid() != 0)
		return fail(err, "cannot trace: permission denied (run as root)");
	if (check_uprobe_events(err))
		return true;
	if (lockdown_forbids_tracing())
		return fail(err, "cannot trace: the kernel is locked down for confidentiality "
				 "(boot it with lockdown=integrity)");
	return false;
}

bool tracefs_io_write(const char *text, const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	AUTO(close) int fd = tracefs_io_open(O_WRONLY | O_APPEND, "%s", path);
	size_t left = strlen(text);

	for (ssize_t written; fd >= 0 && left; text += written, left -= written) {
		if ((written = write(fd, text, left)) <= 0)
			return false;
	}
	return fd >= 0;
}

char *tracefs_io_read(const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	return file_read("%s/%s", tracefs_tracing_dir(), path);
}

DIR *tracefs_io_list(const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	int fd = tracefs_io_open(O_RDONLY | O_DIRECTORY, "%s", path);

	return fd < 0 ? NULL : fdopendir(fd);
}

int tracefs_io_open(int flags, const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	return tracefs_instance_file_open(NULL, path, flags | O_CLOEXEC);
}
