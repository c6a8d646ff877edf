// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/perf_map_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "process/maps.h"
#include "process/proc.h"

/* Some file systems keep only whole seconds. */
#define TIME_SLACK_NS SECOND

static int open_folder(int root_fd)
{
	struct open_how how = { .flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };

	return (int)syscall(SYS_openat2, root_fd, "/tmp", &how, sizeof(how));
}

/* A process may change its user and its root at any time. */
static void look_at_process(struct perf_map_file *file)
{
	AUTO(close) int root = maps_open_root(file->pid);
	AUTO(close) int folder = root < 0 ? -1 : open_folder(root);
	long own_pid = proc_own_tid(file->pid), user = proc_user(file->pid);

	if (own_pid < 0 || user < 0 || proc_is_ending(file->pid) ||
	    proc_start_ns(file->pid) != file->start_ns)
		return;
	close_by_scope(&file->folder_fd);
	file->folder_fd = take_fd(&folder);
	file->user = (uid_t)user;
	file->path[0] = '\0';
	if (root < 0 || file->folder_fd >= 0)
		snprintf(file->path, sizeof(file->path), "/tmp/perf-%d.map", (pid_t)own_pid);
}

void perf_map_file_init(struct perf_map_file *file, pid_t pid, uint64_t exec_ns)
{
	*file = (struct perf_map_file){ .pid = pid,
					.start_ns = proc_start_ns(pid),
					.folder_fd = -1 };
	file->program_ns = exec_ns ? clock_read_ns(CLOCK_BOOTTIME) - (clock_now_ns() - exec_ns)
				   : file->start_ns;
	look_at_process(file);
}

static bool is_stale(const struct perf_map_file *file, const struct stat *info)
{
	uint64_t age_ns = clock_read_ns(CLOCK_BOOTTIME) - file->program_ns + TIME_SLACK_NS;
	uint64_t earliest_ns = clock_read_ns(CLOCK_REALTIME) - age_ns;

	return (ORDER(info->st_mtim.tv_sec, (time_t)(earliest_ns / SECOND))
			?: ORDER(info->st_mtim.tv_nsec, (long)(earliest_ns % SECOND))) < 0;
}

static const char *objection_to(const struct perf_map_file *file, const struct stat *info)
{
	if (S_ISLNK(info->st_mode))
		return "it is a symbolic link";
	if (!S_ISREG(info->st_mode))
		return "it is not a regular file";
	if (info->st_nlink > 1)
		return "it is a hard link";
	if (info->st_uid != file->user && info->st_uid != 0)
		return "it belongs to another user";
	if (info->st_mode & S_IWOTH)
		return "any user may write to it";
	return is_stale(file, info) ? "it is older than the program" : NULL;
}

int perf_map_file_open(struct perf_map_file *file, struct stat *info, struct error *err)
{
	look_at_process(file);

	AUTO(close)
	int place = openat(file->folder_fd < 0 ? AT_FDCWD : file->folder_fd,
			   file->folder_fd < 0 ? file->path : text_basename(file->path),
			   O_PATH | O_NOFOLLOW | O_CLOEXEC);

	if (place < 0 || fstat(place, info) != 0) {
		error_set_errno(err, "it cannot be opened");
		return -1;
	}

	AUTO(free) char *link = string_format("/proc/self/fd/%d", place);
	const char *objection = objection_to(file, info);
	int fd = objection ? -1 : file_open_regular(-1, link);

	if (objection)
		error_set(err, 0, "%s", objection);
	else if (fd < 0)
		error_set_errno(err, "it cannot be opened");
	return fd;
}

void perf_map_file_free(struct perf_map_file *file)
{
	close_by_scope(&file->folder_fd);
}
