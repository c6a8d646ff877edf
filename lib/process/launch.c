// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"
#include "process/account.h"

static int check_runnable(const char *path)
{
	struct stat info;

	if (stat(path, &info) != 0)
		return errno == ENOTDIR ? ENOENT : errno;
	if (S_ISDIR(info.st_mode))
		return EISDIR;
	return S_ISREG(info.st_mode) && access(path, X_OK) == 0 ? 0 : EACCES;
}

static int search_path(const char *name, char **path)
{
	const char *rest = getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin";
	int result = ENOENT;

	for (size_t length; *name; rest += length + 1) {
		length = strcspn(rest, ":");

		AUTO(free)
		char *candidate =
			string_format("%.*s%s%s", (int)length, rest, length ? "/" : "./", name);
		int problem = check_runnable(candidate);

		if (!problem) {
			*path = TAKE(candidate);
			return 0;
		}
		if (problem == EACCES)
			result = EACCES;
		if (!rest[length])
			break;
	}
	return result;
}

bool launch_find(const char *name, char **path, struct error *err)
{
	bool is_path = strchr(name, '/');

	errno = is_path ? check_runnable(name) : search_path(name, path);
	if (errno == ENOENT && !is_path) {
		error_set(err, ENOENT, "cannot run %s: not found on PATH", name);
		return false;
	}
	if (errno)
		return fail_errno(err, "cannot run %s", name);
	if (is_path)
		*path = string_copy(name);
	return true;
}

bool launch_is_script(const char *path)
{
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	char magic[2];

	return fd >= 0 && file_read_at(fd, magic, sizeof(magic), 0) && memcmp(magic, "#!", 2) == 0;
}

static bool become(const struct passwd *user)
{
	return account_set_groups(user) && setgid(user->pw_gid) == 0 && setuid(user->pw_uid) == 0;
}

struct failure {
	bool is_exec;
	int code;
};

__attribute__((noreturn)) static void run_child(const struct launch *launch, const char *path,
						const struct passwd *user, int channel)
{
	struct failure failure = { 0 };
	char go;

	if (read(channel, &go, 1) != 1)
		_exit(EXIT_FAILURE);
	if (launch->stdout_to_stderr) {
		/* utrace holds the place of a closed stderr with a descriptor that exec closes. */
		if (fcntl(STDERR_FILENO, F_GETFD) == 0)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		else
			close(STDOUT_FILENO);
	}
	if (!user || become(user)) {
		if (launch->ignores_sigchld)
			signal(SIGCHLD, SIG_IGN);
		sigprocmask(SIG_SETMASK, &launch->signal_mask, NULL);
		execv(path, launch->argv);
		failure.is_exec = true;
	}
	failure.code = errno;
	send(channel, &failure, sizeof(failure), MSG_NOSIGNAL);
	_exit(EXIT_FAILURE);
}

/* False if the child ended instead. */
static bool wait_for_exec(pid_t child)
{
	int status;

	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
		long event = status >> 16, signal = event ? 0 : WSTOPSIG(status);

		if (event == PTRACE_EVENT_EXEC)
			return true;
		ptrace(PTRACE_CONT, child, NULL, signal);
	}
	return false;
}

static bool explain_failure(const struct launch *launch, int channel, int *exec_errno,
			    struct error *err)
{
	struct failure failure;

	if (read(channel, &failure, sizeof(failure)) != sizeof(failure))
		return fail(err, "%s ended before it could start", launch->argv[0]);
	errno = failure.code;
	if (!failure.is_exec)
		return fail_errno(err, "cannot become user %s", launch->user);
	*exec_errno = failure.code;
	if (failure.code == ENOENT)
		return fail(err, "cannot run %s: its interpreter is not found", launch->argv[0]);
	return fail_errno(err, "cannot run %s", launch->argv[0]);
}

bool launch_start(const struct launch *launch, const char *path, pid_t *pid, int *exec_errno,
		  struct error *err)
{
	const struct passwd *user = NULL;
	int ends[2];

	if (launch->user && !account_find(launch->user, &user, err))
		return false;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return fail_errno(err, "cannot start %s", launch->argv[0]);

	AUTO(close) int channel = ends[0];
	pid_t child = fork();

	if (child == 0) {
		close(channel);
		run_child(launch, path, user, ends[1]);
	}
	close(ends[1]);
	if (child < 0)
		return fail_errno(err, "cannot start %s", launch->argv[0]);
	if (ptrace(PTRACE_SEIZE, child, NULL, (long)(PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD)) !=
		    0 ||
	    send(channel, "", 1, MSG_NOSIGNAL) != 1) {
		error_set_errno(err, "cannot hold %s with ptrace", launch->argv[0]);
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
		return false;
	}
	if (!wait_for_exec(child))
		return explain_failure(launch, channel, exec_errno, err);
	*pid = child;
	return true;
}
