// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/process_list.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "process/comm.h"

enum {
	MAX_COMM_LENGTH = 15,
	MAX_COMMAND_LINE = 8192,
	SCRIPT_WORDS = 3, /* an interpreter, the argument that #! may give it, and the script */
};

struct parentage {
	pid_t parent, child;
};

static bool is_helper(pid_t pid)
{
	struct comm comm = comm_read(pid);

	return text_in_list(comm.text, "utrace-janitor utrace-witness utrace-copier") &&
	       proc_executable_inode(pid) == proc_executable_inode(getpid());
}

static bool is_traceable(pid_t pid)
{
	return pid != getpid() && proc_live_thread(pid) && !proc_is_kernel_thread(pid) &&
	       !is_helper(pid);
}

static bool executable_is_named(pid_t pid, const char *name)
{
	AUTO(free) char *link = string_format("/proc/%d/exe", proc_live_thread(pid));
	AUTO(free) char *shown = file_read_link(link);
	AUTO(free) char *path = shown ? file_strip_deleted(shown) : NULL;

	return path && (text_equal(path, name) || text_equal(text_basename(path), name));
}

/* A server may have made a title of its first word, such as "NAME: worker" or "NAME *:6379". */
static bool word_is_named(const char *word, const char *name)
{
	AUTO(free) char *first = string_slice(word, strcspn(word, " :"));

	return text_equal(text_basename(word), name) || text_equal(text_basename(first), name);
}

/* Only the command line has the rest of a name that the kernel has cut short. */
static bool command_line_has(pid_t pid, const char *name)
{
	AUTO(free) char *path = string_format("/proc/%d/cmdline", proc_live_thread(pid));
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	char words[MAX_COMMAND_LINE + 1] = { 0 };
	ssize_t size = fd < 0 ? 0 : read(fd, words, MAX_COMMAND_LINE);
	const char *word = words;

	for (int i = 0; i < SCRIPT_WORDS && word - words < size; i++, word += strlen(word) + 1) {
		if (word_is_named(word, name))
			return true;
	}
	return false;
}

static bool command_is_named(pid_t pid, const char *name)
{
	struct comm comm = comm_read(pid);

	if (strlen(name) <= MAX_COMM_LENGTH)
		return text_equal(comm.text, name);
	return strncmp(comm.text, name, MAX_COMM_LENGTH) == 0 && command_line_has(pid, name);
}

void process_list_named(const char *name, pid_vector *out)
{
	AUTO(vector_free) pid_vector all = { 0 };
	AUTO(free) char *path = strchr(name, '/') ? realpath(name, NULL) : NULL;

	proc_list_all(&all);
	vector_each(pid, &all) {
		if ((command_is_named(*pid, name) || executable_is_named(*pid, path ?: name)) &&
		    is_traceable(*pid))
			vector_push(out, *pid);
	}
}

static int compare_parentage(const void *left, const void *right)
{
	const struct parentage *a = left, *b = right;

	return ORDER(a->parent, b->parent) ?: ORDER(a->child, b->child);
}

/* By each process's parent, since a kernel may lack the files that list children. */
void process_list_descendants(pid_vector *list)
{
	AUTO(vector_free) pid_vector all = { 0 };
	AUTO(vector_free) VECTOR(struct parentage) links = { 0 };
	AUTO(map_free) struct map seen = { 0 };

	proc_list_all(&all);
	vector_each(pid, &all)
		vector_push(&links, { (pid_t)proc_status_number(*pid, "PPid"), *pid });
	vector_sort(&links, compare_parentage);
	vector_each(pid, list)
		map_add(&seen, *pid);
	for (size_t i = 0; i < list->count; i++) {
		pid_t parent = list->items[i];

		for (size_t at = vector_bisect(&links, it->parent < parent);
		     at < links.count && links.items[at].parent == parent; at++) {
			pid_t child = links.items[at].child;

			if (map_add(&seen, child) && is_traceable(child))
				vector_push(list, child);
		}
	}
}
