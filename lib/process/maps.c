// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/maps.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "process/patched_maps.h"
#include "process/proc.h"

static char *skip_word(char *text)
{
	text += strcspn(text, " ");
	return text + strspn(text, " ");
}

/* The kernel writes a newline in a path as \012. */
static char *unescape(const char *path)
{
	char *plain = string_copy(path);

	for (char *at = plain; (at = strstr(at, "\\012"));) {
		*at++ = '\n';
		memmove(at, at + 3, strlen(at + 3) + 1);
	}
	return plain;
}

/* start-end permissions offset device inode path */
static void add_line(char *line, bool wants_data, mapping_vector *out)
{
	char *permissions = skip_word(line), *offset = skip_word(permissions);
	char *inode = skip_word(skip_word(offset)), *dash;
	uint64_t start = strtoull(line, &dash, 16);

	if (*dash != '-' || offset - permissions <= 3 || (permissions[2] != 'x' && !wants_data))
		return;
	vector_push(out, {
				 .start = start,
				 .end = strtoull(dash + 1, NULL, 16),
				 .file_offset = strtoull(offset, NULL, 16),
				 .inode = strtoull(inode, NULL, 10),
				 .path = unescape(skip_word(inode)),
				 .is_code = permissions[2] == 'x',
				 .is_readable = permissions[0] == 'r',
				 .is_writable = permissions[1] == 'w',
				 .is_shared = permissions[3] == 's',
			 });
}

static char *read_text(pid_t pid)
{
	char *text = NULL;

	for (struct proc_visit visit = { .pid = pid }; proc_visit_next(&visit);) {
		free(text);
		text = file_read("/proc/%d/maps", visit.tid);
	}
	return text;
}

static void add_lines(char *text, bool wants_data, mapping_vector *out)
{
	for (char *line; (line = strsep(&text, "\n"));)
		add_line(line, wants_data, out);
}

static void read_translated(pid_t pid, bool wants_data, mapping_vector *out)
{
	AUTO(free) char *text = read_text(pid);
	AUTO(maps_free) mapping_vector raw = { 0 };

	if (!text || !patched_maps_are_in(text)) {
		add_lines(text, wants_data, out);
		return;
	}
	add_lines(text, true, &raw);
	patched_maps_translate(&raw, wants_data, out);
}

void maps_read(pid_t pid, mapping_vector *out)
{
	read_translated(pid, false, out);
}

void maps_read_all(pid_t pid, mapping_vector *out)
{
	read_translated(pid, true, out);
}

void maps_read_raw(pid_t pid, mapping_vector *out)
{
	AUTO(free) char *text = read_text(pid);

	add_lines(text, true, out);
}

const struct mapping *maps_find(const mapping_vector *mappings, uint64_t address)
{
	size_t at = vector_bisect(mappings, it->end <= address);

	return at < mappings->count && mappings->items[at].start <= address ? &mappings->items[at]
									    : NULL;
}

bool maps_continues_code(const mapping_vector *mappings, const struct mapping *mapping)
{
	const struct mapping *before = mapping > mappings->items ? mapping - 1 : NULL;

	return before && before->is_code && before->end == mapping->start &&
	       before->inode == mapping->inode &&
	       before->start - before->file_offset == mapping->start - mapping->file_offset;
}

void maps_free(mapping_vector *mappings)
{
	vector_each(mapping, mappings)
		free(mapping->path);
	vector_free(mappings);
}

void maps_visit_all(maps_visit_fn *visit, void *context)
{
	AUTO(closedir) DIR *dir = opendir("/proc");

	for (const char *name; (name = directory_next(dir));) {
		AUTO(maps_free) mapping_vector mappings = { 0 };
		pid_t pid = (pid_t)strtol(name, NULL, 10);

		if (pid && pid != getpid())
			maps_read(pid, &mappings);
		vector_each(mapping, &mappings) {
			if (mapping->inode)
				visit(pid, mapping, context);
		}
	}
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return stat(a, &first) != 0 || stat(b, &second) != 0 ||
	       (first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

static int open_root_of(pid_t tid)
{
	AUTO(free) char *root = string_format("/proc/%d/root", tid);
	AUTO(free) char *mounts = string_format("/proc/%d/ns/mnt", tid);

	if (is_same_file(root, "/") && is_same_file(mounts, "/proc/self/ns/mnt"))
		return -1;
	return open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int maps_open_root(pid_t pid)
{
	int root = -1;

	for (struct proc_visit visit = { .pid = pid }; root < 0 && proc_visit_next(&visit);)
		root = open_root_of(visit.tid);
	return root;
}

int maps_open_memory(pid_t pid, int flags)
{
	int memory = -1;

	for (struct proc_visit visit = { .pid = pid }; proc_visit_next(&visit);) {
		AUTO(free) char *path = string_format("/proc/%d/mem", visit.tid);

		close_by_scope(&memory);
		memory = open(path, flags | O_CLOEXEC);
	}
	return memory;
}

static bool has_inode(int fd, ino_t inode)
{
	struct stat info;

	return fd >= 0 && fstat(fd, &info) == 0 && info.st_ino == inode;
}

static int open_unpatched(pid_t pid, const struct mapping *mapping)
{
	AUTO(close) int mapped = -1;

	for (struct proc_visit visit = { .pid = pid }; mapped < 0 && proc_visit_next(&visit);) {
		AUTO(free)
		char *link = string_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, visit.tid,
					   mapping->start, mapping->end);

		mapped = file_open_regular(-1, link);
	}
	if (has_inode(mapped, mapping->inode))
		return take_fd(&mapped);

	AUTO(close) int root = maps_open_root(pid);
	AUTO(close) int named = file_open_regular(root, mapping->path);

	if (has_inode(named, mapping->inode))
		return take_fd(&named);

	int named_errno = errno;
	/* map_files is only for root, but anybody can have the program of a process of their own.
	 */
	AUTO(free) char *link = string_format("/proc/%d/exe", pid);
	AUTO(close) int program = mapped < 0 ? file_open_regular(-1, link) : -1;

	if (has_inode(program, mapping->inode))
		return take_fd(&program);
	/*
	 * Some stacked file systems number a file in one way in the maps and in another for stat.
	 */
	errno = named >= 0 ? ESTALE : named_errno;
	return take_fd(&mapped);
}

int maps_open(pid_t pid, const struct mapping *mapping)
{
	AUTO(maps_free) mapping_vector raw = { 0 };

	if (!mapping->is_patched)
		return open_unpatched(pid, mapping);
	maps_read_raw(pid, &raw);

	const struct mapping *original =
		patched_maps_original(&raw, mapping->start, mapping->inode);
	struct mapping by_path = { .inode = mapping->inode, .path = mapping->path };

	return open_unpatched(pid, original ?: &by_path);
}

long maps_code_size(pid_t pid)
{
	long size = proc_status_number(pid, "VmLib");

	for (struct proc_visit visit = { .pid = pid }; size < 0 && proc_visit_next(&visit);)
		size = proc_status_number(visit.tid, "VmLib");
	return size;
}
