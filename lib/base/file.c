// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "base/buffer.h"
#include "base/text.h"

char *file_read(const char *format, ...)
{
	enum {
		CHUNK = 8192
	};
	char path[PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);

	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO(buffer_free) struct buffer text = { 0 };
	ssize_t got = -1;

	while (fd >= 0 && (got = read(fd, buffer_room(&text, CHUNK), CHUNK)) > 0)
		text.length += got;
	if (got < 0)
		return NULL;
	buffer_string(&text);
	return TAKE(text.bytes);
}

static int locate(int root_fd, const char *path)
{
	enum {
		RESOLVE_ATTEMPTS = 8
	};
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };

	if (root_fd < 0)
		return open(path, O_PATH | O_CLOEXEC);
	/* The kernel gives up on a path with .. in it if anything is renamed meanwhile. */
	for (int attempt = 0; attempt < RESOLVE_ATTEMPTS; attempt++) {
		int fd = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how));

		if (fd >= 0 || errno != EAGAIN)
			return fd;
	}
	return -1;
}

/* Such files look regular, but to read /proc/kmsg or trace_pipe takes their text, or waits. */
static bool is_made_by_kernel(int fd)
{
	struct statfs info;

	return fstatfs(fd, &info) == 0 &&
	       (info.f_type == PROC_SUPER_MAGIC || info.f_type == SYSFS_MAGIC ||
		info.f_type == TRACEFS_MAGIC || info.f_type == DEBUGFS_MAGIC);
}

/* The target chooses these paths, and merely opening a device or a FIFO has effects. */
int file_open_regular(int root_fd, const char *path)
{
	AUTO(close) int place = locate(root_fd, path);
	struct stat info;

	if (place < 0 || fstat(place, &info) != 0)
		return -1;
	if (!S_ISREG(info.st_mode) || is_made_by_kernel(place)) {
		errno = ENOEXEC;
		return -1;
	}

	AUTO(free) char *link = string_format("/proc/self/fd/%d", place);

	return open(link, O_RDONLY | O_CLOEXEC);
}

bool file_is_same(int one, int other)
{
	struct stat a, b;

	return fstat(one, &a) == 0 && fstat(other, &b) == 0 && S_ISREG(a.st_mode) &&
	       a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool file_read_at(int fd, void *bytes, size_t size, off_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = pread(fd, (char *)bytes + done, size - done, offset + (off_t)done);

		if (got == 0)
			errno = ENODATA;
		if (got <= 0)
			return false;
		done += got;
	}
	return true;
}

char *file_read_link(const char *path)
{
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof(target));

	return length < 0 ? NULL : string_slice(target, length);
}

char *file_strip_deleted(const char *path)
{
	static const char mark[] = " (deleted)";

	return string_slice(path, strlen(path) - (text_ends(path, mark) ? strlen(mark) : 0));
}

const char *directory_next(DIR *dir)
{
	for (struct dirent *entry; dir && (entry = readdir(dir));) {
		if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
			return entry->d_name;
	}
	return NULL;
}
