// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/file.h"
#include "base/text.h"

enum {
	MAX_TRIES = 1000, /* to find a thread that outlives a look at it */
	/* The kernel's flags of a thread. */
	PF_EXITING = 0x4,
	PF_KTHREAD = 0x200000,
};

bool proc_is_ours(void)
{
	AUTO(free) char *self = file_read_link("/proc/self");

	return self && strtol(self, NULL, 10) == getpid();
}

static char *find_field(char *status, const char *field)
{
	AUTO(free) char *label = string_format("\n%s:", field);
	char *line = status ? strstr(status, label) : NULL;

	return line ? line + strlen(label) : NULL;
}

long proc_status_number(pid_t tid, const char *field)
{
	AUTO(free) char *status = file_read("/proc/%d/status", tid);
	const char *value = find_field(status, field);

	return value ? strtol(value, NULL, 10) : -1;
}

char *proc_name(pid_t tid)
{
	char *name = file_read("/proc/%d/task/%d/comm", tid, tid);

	if (name && text_ends(name, "\n"))
		name[strlen(name) - 1] = '\0';
	return name;
}

long proc_own_tid(pid_t tid)
{
	AUTO(free) char *status = file_read("/proc/%d/status", tid);
	char *ids = find_field(status, "NSpid");
	long own = status ? tid : -1;

	while (ids && *ids == '\t')
		own = strtol(ids, &ids, 10);
	return own;
}

static uint64_t signals_of(char *status, const char *name)
{
	return strtoull(find_field(status, name) ?: "", NULL, 16);
}

uint64_t proc_ignored_signals(pid_t tid, uint64_t *pending)
{
	const uint64_t harmless = 1 << (SIGCHLD - 1) | 1 << (SIGURG - 1) | 1 << (SIGWINCH - 1);
	AUTO(free) char *status = file_read("/proc/%d/status", tid);
	uint64_t ignored =
		signals_of(status, "SigIgn") | (harmless & ~signals_of(status, "SigCgt"));

	*pending = signals_of(status, "SigPnd") | signals_of(status, "ShdPnd");
	return ignored & ~signals_of(status, "SigBlk");
}

/* The kernel gives root the /proc files of such a process, whoever it runs as. */
bool proc_is_privileged(pid_t pid)
{
	AUTO(free) char *path = string_format("/proc/%d/status", pid);
	AUTO(free) char *status = file_read("%s", path);
	char *ids = find_field(status, "Uid");
	struct stat info;

	if (!ids || stat(path, &info) != 0)
		return false;

	unsigned long real = strtoul(ids, &ids, 10), effective = strtoul(ids, NULL, 10);

	return real != effective || info.st_uid != effective;
}

void proc_list_children(pid_t pid, pid_vector *out)
{
	AUTO(vector_free) pid_vector threads = { 0 };

	proc_list_threads(pid, &threads);
	vector_each(tid, &threads) {
		AUTO(free) char *list = file_read("/proc/%d/task/%d/children", pid, *tid);
		long child;

		for (char *rest = list; rest && (child = strtol(rest, &rest, 10)) > 0;)
			vector_push(out, (pid_t)child);
	}
}

/* The letter that ps shows; X if it has gone. */
static char state_of(pid_t tid)
{
	AUTO(free) char *line = file_read("/proc/%d/task/%d/stat", tid, tid);
	const char *name_end = line ? strrchr(line, ')') : NULL;

	return name_end && name_end[1] && name_end[2] ? name_end[2] : (char)'X';
}

bool proc_is_alive(pid_t tid)
{
	return !strchr("ZX", state_of(tid));
}

bool proc_is_busy(pid_t tid)
{
	return strchr("RD", state_of(tid));
}

uint64_t proc_run_ns(pid_t tid)
{
	AUTO(free) char *line = file_read("/proc/%d/task/%d/schedstat", tid, tid);

	return line ? strtoull(line, NULL, 10) : 0;
}

void proc_list_threads(pid_t pid, pid_vector *out)
{
	AUTO(free) char *path = string_format("/proc/%d/task", pid);
	AUTO(closedir) DIR *dir = opendir(path);

	for (const char *name; (name = directory_next(dir));)
		vector_push(out, (pid_t)strtol(name, NULL, 10));
}

/* A listing can miss every thread that lives, if each ends as soon as it has started the next. */
pid_t proc_live_thread(pid_t pid)
{
	pid_t newest = 0;

	if (proc_is_alive(pid))
		return pid;
	for (int try = 0; try < MAX_TRIES; try++) {
		AUTO(vector_free) pid_vector threads = { 0 };

		proc_list_threads(pid, &threads);
		vector_each(tid, &threads) {
			if (proc_is_alive(*tid))
				return *tid;
		}

		long count = proc_status_number(pid, "Threads");

		/* Dead threads stay listed until their tracer has waited for them. */
		if (count <= 1 || !threads.count ||
		    (threads.count == (size_t)count && *vector_last(&threads) == newest))
			break;
		newest = *vector_last(&threads);
	}
	return 0;
}

bool proc_visit_next(struct proc_visit *visit)
{
	if (visit->tid && (visit->tries == MAX_TRIES || proc_lives_on(visit->tid)))
		return false;

	pid_t tid = proc_live_thread(visit->pid);

	if (visit->tid && (!tid || proc_status_number(visit->pid, "Threads") <= 1))
		return false;
	visit->tid = tid ?: visit->pid;
	visit->tries++;
	return true;
}

bool proc_open_executable(pid_t pid, int *fd, char **path, struct error *err)
{
	for (struct proc_visit visit = { .pid = pid }; proc_visit_next(&visit);) {
		AUTO(free) char *link = string_format("/proc/%d/exe", visit.tid);

		*fd = open(link, O_RDONLY | O_CLOEXEC);
		if (*fd >= 0) {
			AUTO(free) char *own = string_format("/proc/self/fd/%d", *fd);

			*path = file_read_link(own) ?: string_copy(link);
			return true;
		}
		error_set_errno(err, "cannot open the program of process %d", pid);
	}
	return false;
}

static ino_t executable_inode_of(pid_t tid)
{
	AUTO(free) char *link = string_format("/proc/%d/exe", tid);
	struct stat info;

	return stat(link, &info) == 0 ? info.st_ino : 0;
}

ino_t proc_executable_inode(pid_t pid)
{
	ino_t inode = executable_inode_of(pid);

	if (inode || proc_lives_on(pid))
		return inode;
	for (struct proc_visit visit = { .pid = pid }; proc_visit_next(&visit);)
		inode = inode ?: executable_inode_of(visit.tid);
	return inode;
}

void proc_list_runners(ino_t inode, pid_vector *out)
{
	AUTO(closedir) DIR *dir = opendir("/proc");

	for (const char *name; (name = directory_next(dir));) {
		pid_t pid = (pid_t)strtol(name, NULL, 10);

		if (pid && proc_executable_inode(pid) == inode)
			vector_push(out, pid);
	}
}

/* Fields of /proc/TID/stat, counted from the one after the name. */
enum {
	FLAGS_FIELD = 7,
	START_BRK_FIELD = 45,
};

/* -1 if it has gone. */
static long stat_number(pid_t tid, int index)
{
	AUTO(free) char *line = file_read("/proc/%d/task/%d/stat", tid, tid);
	const char *field = line ? strrchr(line, ')') : NULL;

	for (int i = 0; field && i < index; i++)
		field = strchr(field + 1, ' ');
	return field ? strtol(field, NULL, 10) : -1;
}

uint64_t proc_heap_start(pid_t tid)
{
	long start = stat_number(tid, START_BRK_FIELD);

	return start < 0 ? 0 : start;
}

bool proc_lives_on(pid_t tid)
{
	long flags = stat_number(tid, FLAGS_FIELD);

	return flags >= 0 && !(flags & PF_EXITING);
}

bool proc_is_ending(pid_t pid)
{
	bool lives_on = false;

	for (struct proc_visit visit = { .pid = pid }; !lives_on && proc_visit_next(&visit);)
		lives_on = proc_lives_on(visit.tid);
	return !lives_on;
}

bool proc_is_kernel_thread(pid_t tid)
{
	long flags = stat_number(tid, FLAGS_FIELD);

	return flags >= 0 && (flags & PF_KTHREAD);
}

static bool read_memory_of(pid_t tid, uint64_t address, void *bytes, size_t size)
{
	struct iovec local = { bytes, size }, remote = { (void *)address, size };

	errno = EFAULT;
	return process_vm_readv(tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

bool proc_read_memory(pid_t pid, uint64_t address, void *bytes, size_t size)
{
	bool is_read = read_memory_of(pid, address, bytes, size);

	if (is_read || errno != ESRCH)
		return is_read;
	for (struct proc_visit visit = { .pid = pid }; proc_visit_next(&visit);) {
		is_read = read_memory_of(visit.tid, address, bytes, size);
		if (is_read || errno != ESRCH)
			return is_read;
	}
	errno = ESRCH;
	return false;
}

bool proc_is_mapped(pid_t pid, uint64_t address)
{
	char byte;

	return proc_read_memory(pid, address, &byte, 1) || errno != EFAULT;
}

int proc_open_pidfd(pid_t pid)
{
	return (int)syscall(SYS_pidfd_open, pid, 0);
}

bool proc_is_in_pid_namespace(void)
{
	const ino_t first_namespace = 0xeffffffc;
	struct stat info;

	return stat("/proc/self/ns/pid", &info) == 0 && info.st_ino != first_namespace;
}
