// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/mapped_files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/symbols.h"
#include "process/kernel_features.h"
#include "process/proc.h"
#include "process/program.h"

static bool is_overlay(int fd)
{
	struct statfs info;

	return fstatfs(fd, &info) == 0 && info.f_type == OVERLAYFS_SUPER_MAGIC;
}

/*
 * Containers of one image show one file under different devices. A probe is on the file beneath,
 * so to plan it twice would report each call twice.
 */
static struct binary *find_beneath(const struct mapped_files *files, int fd)
{
	struct stat info, other;

	if (fstat(fd, &info) != 0)
		return NULL;
	vector_each(each, &files->cache.binaries) {
		struct binary *known = *each;

		if (known->inode == info.st_ino && known->device != info.st_dev &&
		    fstat(known->fd, &other) == 0 && other.st_size == info.st_size &&
		    memcmp(&other.st_ctim, &info.st_ctim, sizeof(info.st_ctim)) == 0 &&
		    (is_overlay(fd) || is_overlay(known->fd)))
			return known;
	}
	return NULL;
}

/* What the process has mapped can mostly be had through /proc all the same. */
static void mention_closed_root(struct mapped_files *files, pid_t pid)
{
	struct error err;

	if (!files->has_met_other_root && !kernel_features_check_other_roots(&err))
		report(files->reporter, REPORT_WARNING,
		       "no file, such as a debug file, can be looked up in the root of process %d: %s",
		       pid, err.text);
	files->has_met_other_root = true;
}

static void prepare(struct mapped_files *files, pid_t pid, struct binary *binary)
{
	if (binary->reporter)
		return;
	binary->reporter = files->reporter;
	binary->is_offline = files->is_offline;
	if (pid)
		binary->root_fd = maps_open_root(pid);
	if (binary->root_fd >= 0)
		mention_closed_root(files, pid);
}

/* Takes over `fd`. */
static bool adopt(struct mapped_files *files, pid_t pid, int fd, const char *path,
		  struct binary **out, struct error *err)
{
	if ((*out = find_beneath(files, fd)))
		close(fd);
	else if (!cache_open(&files->cache, fd, path, out, err))
		return false;
	prepare(files, pid, *out);
	return true;
}

bool mapped_files_open_path(struct mapped_files *files, pid_t pid, const char *path,
			    struct binary **out, struct error *err)
{
	AUTO(close) int root = pid && path[0] == '/' ? maps_open_root(pid) : -1;

	if (root >= 0) {
		if (!kernel_features_check_other_roots(err))
			return fail(err, "cannot open %s in the root of process %d: %s", path, pid,
				    err->text);

		int fd = file_open_regular(root, path);

		return fd >= 0 ? adopt(files, pid, fd, path, out, err)
			       : fail_errno(err, "cannot open %s in the root of process %d", path,
					    pid);
	}
	if (!cache_open_path(&files->cache, path, out, err))
		return false;
	prepare(files, 0, *out);
	return true;
}

bool mapped_files_open_fd(struct mapped_files *files, int root_fd, int fd, struct binary **out,
			  struct error *err)
{
	AUTO(free) char *link = string_format("/proc/self/fd/%d", fd);
	AUTO(free) char *path = file_read_link(link);

	if (!adopt(files, 0, fd, path ?: link, out, err))
		return false;
	if (root_fd >= 0 && (*out)->root_fd < 0)
		(*out)->root_fd = fcntl(root_fd, F_DUPFD_CLOEXEC, 0);
	return true;
}

static bool has_inode(const struct mapped_files *files, ino_t inode)
{
	vector_each(known, &files->cache.binaries) {
		if ((*known)->inode == inode)
			return true;
	}
	return false;
}

static struct binary *binary_of(struct mapped_files *files, pid_t pid,
				const struct mapping *mapping)
{
	struct binary *binary = NULL;
	struct error err;

	if (text_equal(mapping->path, VDSO_PATH) && !files->vdso)
		binary_open_vdso(&files->vdso, &err);
	if (!mapping->inode)
		return text_equal(mapping->path, VDSO_PATH) ? files->vdso : NULL;

	int fd = maps_open(pid, mapping);

	if (fd < 0)
		error_set_errno(&err, "cannot open %s", mapping->path);
	else if (adopt(files, pid, fd, mapping->path, &binary, &err))
		return binary;
	/* A deleted file goes with its process, and nothing is missed if it was read before. */
	if (fd < 0 && has_inode(files, mapping->inode) && proc_is_ending(pid))
		return NULL;
	/* A JIT compiler maps files that are not ELF, which is nothing to warn of. */
	if (map_add(&files->unreadable, mapping->inode))
		report(files->reporter,
		       err.code && err.code != ENOEXEC ? REPORT_WARNING : REPORT_DETAIL, "%s",
		       err.text);
	return NULL;
}

/* NULL until the loader has mapped it. */
static struct binary *program_of_loader(struct mapped_files *files, pid_t pid)
{
	AUTO(maps_free) mapping_vector mappings = { 0 };

	maps_read(pid, &mappings);
	vector_each(mapping, &mappings) {
		struct binary *binary = binary_of(files, pid, mapping);

		if (binary && binary->is_program)
			return binary;
	}
	return NULL;
}

bool mapped_files_open_executable(struct mapped_files *files, pid_t pid, struct binary **out,
				  struct error *err)
{
	AUTO(free) char *path = NULL;
	int fd;

	if (!proc_open_executable(pid, &fd, &path, err) || !adopt(files, pid, fd, path, out, err))
		return false;
	if (program_is_loader(*out))
		*out = program_of_loader(files, pid) ?: *out;
	return true;
}

bool mapped_files_open_mapping(struct mapped_files *files, pid_t pid, const struct mapping *mapping,
			       struct loaded *out)
{
	*out = (struct loaded){ .binary = binary_of(files, pid, mapping),
				.addresses = { mapping->start, mapping->end } };
	if (!out->binary)
		return false;
	vector_each(segment, &out->binary->segments) {
		uint64_t size = segment->vaddrs.end - segment->vaddrs.start;

		if (segment->is_code && segment->file_offset + size > mapping->file_offset &&
		    segment->file_offset < mapping->file_offset + (mapping->end - mapping->start)) {
			out->bias = mapping->start - mapping->file_offset + segment->file_offset -
				    segment->vaddrs.start;
			return true;
		}
	}
	return false;
}

void mapped_files_list(struct mapped_files *files, pid_t pid, loaded_vector *out)
{
	AUTO(maps_free) mapping_vector mappings = { 0 };
	struct binary *executable = NULL;
	struct loaded loaded;
	struct error unused;

	mapped_files_open_executable(files, pid, &executable, &unused);
	maps_read(pid, &mappings);
	vector_each(mapping, &mappings) {
		if (!mapped_files_open_mapping(files, pid, mapping, &loaded))
			continue;
		loaded.is_executable = loaded.binary == executable;
		vector_push(out, loaded);
	}
}

bool mapped_files_has_leak_sanitizer(struct mapped_files *files, pid_t pid)
{
	AUTO(vector_free) loaded_vector all = { 0 };

	mapped_files_list(files, pid, &all);
	vector_each(loaded, &all) {
		const char *soname = loaded->binary->soname ?: "";
		struct symbols symbols =
			loaded->is_executable ? symbols_all(loaded->binary) : (struct symbols){ 0 };

		if (text_starts(soname, "liblsan.") || text_starts(soname, "libasan.") ||
		    text_starts(soname, "libclang_rt."))
			return true;
		vector_each(symbol, &symbols) {
			if (text_starts(symbol->raw, "__lsan_"))
				return true;
		}
	}
	return false;
}

void mapped_files_free(struct mapped_files *files)
{
	if (files->vdso)
		binary_close(files->vdso);
	cache_free(&files->cache);
	map_free(&files->unreadable);
}
