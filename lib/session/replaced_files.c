// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/replaced_files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/name_list.h"
#include "base/text.h"
#include "binary/elf_file.h"

#define CHECK_EVERY_NS (5 * MILLISECOND)
#define LOOK_EVERY_NS (20 * MILLISECOND)

struct watched_path {
	char *path;
	struct binary *first; /* the file that the patterns matched in */
	int root_fd;
	int known_fd; /* the file that was last there, kept so that its inode is not used again */
	uint64_t known_ns;     /* when that was last so */
	bool is_unsearched;    /* it is left alone until a traced process may have run it */
	struct binary *latest; /* the last of its successors to be searched, or NULL */
};

/* A linker fills its output in place. The kernel grants this lease once nobody can write. */
static bool is_being_written(int fd)
{
	/* A writer that comes during the lease would otherwise send a fatal SIGIO. */
	fcntl(fd, F_SETSIG, SIGURG);
	if (fcntl(fd, F_SETLEASE, F_RDLCK) != 0)
		return errno == EAGAIN;
	fcntl(fd, F_SETLEASE, F_UNLCK);
	return false;
}

/* Whether the path has another file now, which is whole. That becomes the known one. */
static bool take_if_new(struct watched_path *watched)
{
	AUTO(close) int fd = file_open_regular(watched->root_fd, watched->path);

	if (fd < 0 || file_is_same(fd, watched->known_fd) || is_being_written(fd) ||
	    lseek(fd, 0, SEEK_END) <= 0)
		return false;
	close_by_scope(&watched->known_fd);
	watched->known_fd = take_fd(&fd);
	return true;
}

static int duplicate(int fd)
{
	return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

static void search_new(struct replaced_files *replaced, struct watched_path *watched)
{
	struct error err;

	watched->is_unsearched = false;
	if (mapped_files_open_fd(&replaced->search->files, watched->root_fd,
				 duplicate(watched->known_fd), &watched->latest, &err))
		search_other_version(replaced->search, watched->first, watched->latest);
	else
		report(replaced->reporter, REPORT_WARNING,
		       "%s was replaced by a file that is not traced: %s", watched->path, err.text);
}

/* After a chroot, /proc gives a path as utrace sees it, and not as the process does. */
static int root_of(int root_fd, const char *path)
{
	return path[0] == '/' && elf_file_path_in_root(root_fd, path) == path ? root_fd : -1;
}

/* A library is loaded by its soname, and an upgrade points that link at a file of another name. */
static char *loaded_path(const struct binary *binary)
{
	AUTO(free) char *path = file_strip_deleted(binary->path);

	if (!binary->soname)
		return TAKE(path);

	AUTO(free)
	char *link =
		string_format("%.*s%s", (int)(text_basename(path) - path), path, binary->soname);
	AUTO(close) int fd = file_open_regular(root_of(binary->root_fd, link), link);
	struct stat info;

	return fd >= 0 && fstat(fd, &info) == 0 && info.st_ino == binary->inode ? TAKE(link)
										: TAKE(path);
}

static void watch(struct replaced_files *replaced, struct binary *binary, const char *named)
{
	AUTO(free)
	char *path = named && strchr(named, '/') ? string_copy(named) : loaded_path(binary);

	vector_each(watched, &replaced->paths) {
		if (watched->first == binary && text_equal(watched->path, path))
			return;
	}

	int root_fd = duplicate(root_of(binary->root_fd, path));

	vector_push(&replaced->paths, { TAKE(path), binary, root_fd, duplicate(binary->fd),
					.known_ns = clock_now_ns() });

	struct watched_path *watched = vector_last(&replaced->paths);

	watched->is_unsearched = take_if_new(watched);
	if (watched->is_unsearched && named)
		search_new(replaced, watched);
}

struct older_copies {
	struct search *search;
	char *releases; /* the folder that holds a link on the way to the file, or NULL */
	struct name_list lookalikes;
};

/* app.old or app~ beside it; or the same name behind another target of the link. */
static bool looks_older(const struct older_copies *copies, const char *path)
{
	const char *current = copies->search->first->path;

	if (text_starts(path, current))
		return path[strlen(current)] && strchr(".~", path[strlen(current)]);
	return copies->releases && text_starts(path, copies->releases) &&
	       text_equal(text_basename(path), text_basename(current));
}

static void search_if_older(pid_t pid, const struct mapping *mapping, void *context)
{
	struct older_copies *copies = context;
	struct search *search = copies->search;
	AUTO(free) char *path = file_strip_deleted(mapping->path);
	struct loaded loaded;

	if (mapping->inode == search->first->inode)
		return;
	if (looks_older(copies, path)) {
		AUTO(free) char *name = string_format("%s (process %d)", mapping->path, pid);

		name_list_add(&copies->lookalikes, mapping->inode, name);
	}
	if (!text_equal(path, search->first->path))
		return;

	/* In a container the same path is another file. */
	AUTO(close) int root_fd = maps_open_root(pid);
	AUTO(close) int fd = file_open_regular(root_of(root_fd, path), path);

	if (file_is_same(fd, search->first->fd) &&
	    mapped_files_open_mapping(&search->files, pid, mapping, &loaded) &&
	    search_other_version(search, search->first, loaded.binary))
		report(search->files.reporter, REPORT_STATUS,
		       "process %d still runs an older %s, which is traced too", pid, path);
}

/* The folder of the last symbolic link in the path, with a slash after it; or NULL. */
static char *find_link_folder(const char *path)
{
	AUTO(free) char *part = string_copy(path);
	struct stat info;

	for (char *slash; (slash = strrchr(part, '/')) || *part; *(slash ?: part) = '\0') {
		if (lstat(part, &info) != 0 || !S_ISLNK(info.st_mode))
			continue;
		*(slash ? slash + 1 : part) = '\0';

		AUTO(free) char *folder = realpath(*part ? part : ".", NULL);

		return folder && folder[1] ? string_format("%s/", folder) : NULL;
	}
	return NULL;
}

static void search_older_copies(struct search *search)
{
	struct older_copies copies = { search, .releases = find_link_folder(search->options.file) };

	maps_visit_all(search_if_older, &copies);
	if (name_list_count(&copies.lookalikes))
		report(search->files.reporter, REPORT_WARNING,
		       "what may be an older %s is running, and is not traced: %s",
		       search->options.file, name_list_end(&copies.lookalikes));
	name_list_free(&copies.lookalikes);
	free(copies.releases);
}

void replaced_files_begin(struct replaced_files *replaced)
{
	struct search *search = replaced->search;
	AUTO(vector_free) VECTOR(struct binary *) probed = { 0 };

	vector_each(matches, &search->found)
		vector_push(&probed, matches->items[0].binary);
	vector_each(binary, &probed) {
		AUTO(vector_free) search_path_vector paths = { 0 };

		search_list_named_paths(search, *binary, &paths);
		vector_each(path, &paths)
			watch(replaced, *binary, *path);
	}
	if (replaced->search->options.file)
		search_older_copies(search);
}

/* `since_ns` is when calls in the known file may have begun. */
static void arm_new(struct replaced_files *replaced, struct watched_path *watched,
		    uint64_t since_ns)
{
	search_new(replaced, watched);

	size_t added = arming_add(replaced->arming, 0);

	if (added)
		report(replaced->reporter, REPORT_WARNING,
		       "%s was replaced; armed %zu function%s in the new file up to %ju ms later, "
		       "and any calls until then are missing",
		       watched->path, added, plural(added),
		       (uintmax_t)((clock_now_ns() - since_ns) / MILLISECOND + 1));
}

/* Probes in a program that the target may never run would only slow those who do. */
static bool can_wait(const struct replaced_files *replaced, const struct watched_path *watched)
{
	return replaced->arming->engine->slows_bystanders && !replaced->search->options.file &&
	       watched->first == replaced->search->first;
}

static void take_up(struct replaced_files *replaced, struct watched_path *watched,
		    uint64_t since_ns)
{
	if (replaced->arming->is_tracing) {
		arm_new(replaced, watched, since_ns);
		return;
	}
	watched->is_unsearched = false;
	report(replaced->reporter, REPORT_WARNING,
	       "%s was replaced as the trace ended; any calls in the new file are missing",
	       watched->path);
}

static void look(struct replaced_files *replaced, struct watched_path *watched)
{
	uint64_t since_ns = watched->known_ns;

	watched->known_ns = clock_now_ns();
	if (!take_if_new(watched))
		return;
	watched->is_unsearched = true;
	if (!can_wait(replaced, watched))
		take_up(replaced, watched, since_ns);
}

/* Of a process that has ended already, nobody can tell. */
static bool may_have_run(pid_t pid, const struct watched_path *watched)
{
	ino_t inode = proc_executable_inode(pid);
	struct stat info;

	return !inode || (fstat(watched->known_fd, &info) == 0 && info.st_ino == inode);
}

/* A program that starts now gets the files that are at the paths now. */
void replaced_files_note(struct replaced_files *replaced, const struct record *record)
{
	if (record->kind != RECORD_EXEC)
		return;
	vector_each(watched, &replaced->paths) {
		bool waits = can_wait(replaced, watched);

		if (waits)
			look(replaced, watched);
		if (watched->is_unsearched && (!waits || may_have_run(record->pid, watched)))
			take_up(replaced, watched,
				record->time_ns + replaced->arming->engine->clock_offset_ns);
	}
}

void replaced_files_look(struct replaced_files *replaced)
{
	replaced->last_look_ns = clock_now_ns();
	vector_each(watched, &replaced->paths)
		look(replaced, watched);
}

void replaced_files_step(struct replaced_files *replaced)
{
	if (clock_now_ns() - replaced->last_look_ns >= LOOK_EVERY_NS)
		replaced_files_look(replaced);
}

/* If the file had taken another's place, gives it up, so that its path is searched anew. */
static bool forget(struct replaced_files *replaced, struct binary *overwritten)
{
	bool is_successor = false;

	vector_each(watched, &replaced->paths) {
		if (watched->latest == overwritten && watched->first != overwritten) {
			close_by_scope(&watched->known_fd);
			is_successor = true;
		}
	}
	if (is_successor)
		arming_drop_file(replaced->arming, overwritten,
				 "its file was overwritten, and is searched anew");
	return is_successor;
}

/* The kernel would put the old probes in the new code, and run the old instructions there. */
bool replaced_files_check_now(struct replaced_files *replaced, struct error *err)
{
	replaced->last_check_ns = clock_now_ns();
	map_each(slot, &replaced->arming->plan.files) {
		struct binary *binary = (struct binary *)slot->key;

		if (binary->fd >= 0 && binary_has_changed(binary) && !forget(replaced, binary))
			return fail(
				err,
				"tracing has stopped, because %s was overwritten and its probes no longer fit it",
				binary->path);
	}
	return true;
}

bool replaced_files_check(struct replaced_files *replaced, struct error *err)
{
	return clock_now_ns() - replaced->last_check_ns < CHECK_EVERY_NS ||
	       replaced_files_check_now(replaced, err);
}

void replaced_files_free(struct replaced_files *replaced)
{
	vector_each(watched, &replaced->paths) {
		free(watched->path);
		close_by_scope(&watched->root_fd);
		close_by_scope(&watched->known_fd);
	}
	vector_free(&replaced->paths);
}
