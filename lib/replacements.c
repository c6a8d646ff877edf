// SPDX-License-Identifier: GPL-2.0-or-later
#include "replacements.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "arming.h"
#include "base/file.h"
#include "base/text.h"
#include "plan/file_names.h"

#define LOOK_EVERY_NS (20 * MILLISECOND)

struct watched_path {
	char *path;
	struct binary *first; /* the file that the patterns matched in */
	int root_fd;
	int known_fd; /* the file that was last there, kept so that its inode is not used again */
	uint64_t known_ns;  /* when that was last so */
	bool is_unsearched; /* it was there before the run, but the target has an older one */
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

static void search_new(struct session *session, struct watched_path *watched)
{
	struct binary *binary;
	struct error err;

	watched->is_unsearched = false;
	if (files_open_fd(&session->search.files, watched->root_fd, duplicate(watched->known_fd),
			  &binary, &err))
		search_other_version(&session->search, watched->first, binary);
	else
		report(session->reporter, REPORT_WARNING,
		       "%s was replaced by a file that is not traced: %s", watched->path, err.text);
}

/* A library is loaded by its soname, and an upgrade points that link at a file of another name. */
static char *loaded_path(const struct binary *binary)
{
	AUTO(free) char *path = file_names_live_path(binary->path);

	if (!binary->soname)
		return TAKE(path);

	AUTO(free)
	char *link =
		string_format("%.*s%s", (int)(text_basename(path) - path), path, binary->soname);
	AUTO(close) int fd = file_open_regular(binary->root_fd, link);
	struct stat info;

	return fd >= 0 && fstat(fd, &info) == 0 && info.st_ino == binary->inode ? TAKE(link)
										: TAKE(path);
}

static void watch(struct session *session, struct binary *binary, const char *named)
{
	AUTO(free)
	char *path = named && strchr(named, '/') ? string_copy(named) : loaded_path(binary);
	struct replacements *replacements = &session->replacements;

	vector_each(watched, &replacements->paths) {
		if (watched->first == binary && text_equal(watched->path, path))
			return;
	}

	int root_fd = path[0] == '/' ? duplicate(binary->root_fd) : -1;

	vector_push(&replacements->paths, { TAKE(path), binary, root_fd, duplicate(binary->fd),
					    .known_ns = clock_now_ns() });

	struct watched_path *watched = vector_last(&replacements->paths);

	watched->is_unsearched = take_if_new(watched);
	if (watched->is_unsearched && named)
		search_new(session, watched);
}

static void search_if_older(pid_t pid, const struct mapping *mapping, void *context)
{
	struct search *search = context;
	AUTO(free) char *path = file_names_live_path(mapping->path);
	struct loaded loaded;

	if (text_equal(path, mapping->path) || !text_equal(path, search->first->path))
		return;

	/* In a container the same path is another file. */
	AUTO(close) int root_fd = maps_open_root(pid);
	AUTO(close) int fd = file_open_regular(root_fd, path);
	struct stat info;

	if (fstat(fd, &info) == 0 && info.st_ino == search->first->inode &&
	    files_open_mapping(&search->files, pid, mapping, &loaded) &&
	    search_other_version(search, search->first, loaded.binary))
		report(search->files.reporter, REPORT_STATUS,
		       "process %d still runs an older %s, which is traced too", pid, path);
}

void replacements_begin(struct session *session)
{
	struct search *search = &session->search;
	AUTO(vector_free) VECTOR(struct binary *) probed = { 0 };

	vector_each(matches, &search->found)
		vector_push(&probed, matches->items[0].binary);
	vector_each(binary, &probed) {
		vector_each(query, &search->queries) {
			const char *file = query->pattern->file;

			if (!query->waits && query_has_matched_in(query, *binary))
				watch(session, *binary,
				      file && file_names_is_path(file) && !query->wants_imports
					      ? file
					      : session->config->file);
		}
	}
	if (session->config->file)
		maps_visit_all(search_if_older, search);
}

/* `since_ns` is when calls in the known file may have begun. */
static void arm_new(struct session *session, struct watched_path *watched, uint64_t since_ns)
{
	search_new(session, watched);

	size_t added = arming_add(session, 0);

	if (added)
		report(session->reporter, REPORT_WARNING,
		       "%s was replaced; armed %zu function%s in the new file up to %ju ms later, "
		       "and any calls until then are missing",
		       watched->path, added, plural(added),
		       (uintmax_t)((clock_now_ns() - since_ns) / MILLISECOND + 1));
}

/* A program that starts now gets the files that are at the paths now. */
void replacements_note(struct session *session, const struct record *record)
{
	if (record->kind != RECORD_EXEC || session->phase != PHASE_TRACING)
		return;
	vector_each(watched, &session->replacements.paths) {
		if (watched->is_unsearched)
			arm_new(session, watched, record->time_ns + session->ring->clock_offset_ns);
	}
}

void replacements_step(struct session *session)
{
	struct replacements *replacements = &session->replacements;
	uint64_t now_ns = clock_now_ns();

	if (now_ns - replacements->last_look_ns < LOOK_EVERY_NS)
		return;
	replacements->last_look_ns = now_ns;
	vector_each(watched, &replacements->paths) {
		if (take_if_new(watched))
			arm_new(session, watched, watched->known_ns);
		watched->known_ns = now_ns;
	}
}

void replacements_end(struct session *session)
{
	vector_each(watched, &session->replacements.paths) {
		if (take_if_new(watched))
			report(session->reporter, REPORT_WARNING,
			       "%s was replaced as the trace ended; any calls in the new file are missing",
			       watched->path);
	}
}

void replacements_free(struct replacements *replacements)
{
	vector_each(watched, &replacements->paths) {
		free(watched->path);
		close_by_scope(&watched->root_fd);
		close_by_scope(&watched->known_fd);
	}
	vector_free(&replacements->paths);
}
