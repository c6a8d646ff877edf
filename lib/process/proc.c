// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/kcmp.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/clock.h"
#include "base/file.h"
#include "process/seccomp.h"

enum {
	MAX_TRIES = 1000, /* to find a thread that outlives a look at it */
	/* The kernel's flags of a thread. */
	PF_EXITING = 0x4,
	PF_KTHREAD = 0x200000,
};

static bool proc_is_ours(void)
{
	AUTO(free) char *self = file_read_link("/proc/self");

	return self && strtol(self, NULL, 10) == getpid();
}

bool proc_check_ours(struct error *err)
{
	return proc_is_ours() ||
	       fail(err,
		    "/proc is missing, or is another PID namespace's (mount -t proc proc /proc)");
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

static long last_number(char *list, long otherwise)
{
	while (list && *list == '\t')
		otherwise = strtol(list, &list, 10);
	return otherwise;
}

long proc_user(pid_t tid)
{
	AUTO(free) char *status = file_read("/proc/%d/status", tid);

	return last_number(find_field(status, "Uid"), -1);
}

long proc_own_tid(pid_t tid)
{
	AUTO(free) char *status = file_read("/proc/%d/status", tid);

	return last_number(find_field(status, "NSpid"), status ? tid : -1);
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

void proc_list_children_of_thread(pid_t tid, pid_vector *out)
{
	AUTO(free) char *list = file_read("/proc/%d/task/%d/children", tid, tid);
	long child;

	for (char *rest = list; rest && (child = strtol(rest, &rest, 10)) > 0;)
		vector_push(out, (pid_t)child);
}

void proc_list_children(pid_t pid, pid_vector *out)
{
	AUTO(vector_free) pid_vector threads = { 0 };

	proc_list_threads(pid, &threads);
	vector_each(tid, &threads)
		proc_list_children_of_thread(*tid, out);
}

char proc_state(pid_t tid)
{
	AUTO(free) char *line = file_read("/proc/%d/task/%d/stat", tid, tid);
	const char *name_end = line ? strrchr(line, ')') : NULL;

	return name_end && name_end[1] && name_end[2] ? name_end[2] : (char)'X';
}

bool proc_is_alive(pid_t tid)
{
	return !strchr("ZX", proc_state(tid));
}

bool proc_is_busy(pid_t tid)
{
	return strchr("RD", proc_state(tid));
}

uint64_t proc_switches(pid_t tid)
{
	AUTO(free) char *status = file_read("/proc/%d/status", tid);

	return strtoull(find_field(status, "voluntary_ctxt_switches") ?: "", NULL, 10) +
	       strtoull(find_field(status, "nonvoluntary_ctxt_switches") ?: "", NULL, 10);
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

void proc_list_all(pid_vector *out)
{
	AUTO(closedir) DIR *dir = opendir("/proc");

	for (const char *name; (name = directory_next(dir));) {
		pid_t pid = (pid_t)strtol(name, NULL, 10);

		if (pid)
			vector_push(out, pid);
	}
}

void proc_list_runners(ino_t inode, pid_vector *out)
{
	AUTO(vector_free) pid_vector all = { 0 };

	proc_list_all(&all);
	vector_each(pid, &all) {
		if (proc_executable_inode(*pid) == inode)
			vector_push(out, *pid);
	}
}

/* Fields of /proc/TID/stat, counted from the one after the name. */
enum {
	FLAGS_FIELD = 7,
	USER_TICKS_FIELD = 12,
	KERNEL_TICKS_FIELD = 13,
	START_TIME_FIELD = 20,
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

struct proc_ticks proc_ticks_of(pid_t tid)
{
	return (struct proc_ticks){ stat_number(tid, USER_TICKS_FIELD),
				    stat_number(tid, KERNEL_TICKS_FIELD) };
}

uint64_t proc_heap_start(pid_t tid)
{
	long start = stat_number(tid, START_BRK_FIELD);

	return start < 0 ? 0 : start;
}

uint64_t proc_start_ns(pid_t pid)
{
	long ticks = stat_number(pid, START_TIME_FIELD);

	return ticks < 0 ? 0 : ticks * (SECOND / sysconf(_SC_CLK_TCK));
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

bool proc_has_shadow_stack(pid_t tid)
{
	AUTO(free) char *status = file_read("/proc/%d/status", tid);

	return status && strstr(status, "\nx86_Thread_features:\tshstk");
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

size_t proc_read_some(pid_t tid, uint64_t address, void *bytes, size_t size)
{
	struct iovec local = { bytes, size }, remote = { (void *)address, size };
	ssize_t got = process_vm_readv(tid, &local, 1, &remote, 1, 0);

	return got < 0 ? 0 : got;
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

bool proc_shares_pid_namespace(pid_t pid)
{
	AUTO(free) char *path = string_format("/proc/%d/ns/pid", pid);
	struct stat theirs, ours;

	return stat(path, &theirs) == 0 && stat("/proc/self/ns/pid", &ours) == 0 &&
	       theirs.st_ino == ours.st_ino;
}

bool proc_is_in_pid_namespace(void)
{
	const ino_t first_namespace = 0xeffffffc;
	struct stat info;

	return stat("/proc/self/ns/pid", &info) == 0 && info.st_ino != first_namespace;
}

static bool compares_memory(void)
{
	return syscall(SYS_kcmp, getpid(), getpid(), KCMP_VM, 0, 0) == 0;
}

bool proc_shares_memory(pid_t pid, const pid_t *others, size_t count)
{
	if (!seccomp_allows(compares_memory))
		return false;
	for (size_t i = 0; i < count; i++) {
		if (syscall(SYS_kcmp, pid, others[i], KCMP_VM, 0, 0) == 0)
			return true;
	}
	return false;
}
