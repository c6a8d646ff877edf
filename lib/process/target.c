// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/target.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "process/follow.h"

bool target_init(struct target *target, struct error *err)
{
	*target = (struct target){ .wake_fd = epoll_create1(EPOLL_CLOEXEC), .stop_fd = -1 };
	return target->wake_fd >= 0 || fail_errno(err, "cannot watch processes");
}

static bool add_root(struct target *target, pid_t pid)
{
	struct epoll_event event = { .events = EPOLLIN };
	int pidfd = proc_open_pidfd(pid);

	if (pidfd < 0)
		return false;
	vector_push(&target->roots, { .pid = pid, .pidfd = pidfd });
	return epoll_ctl(target->wake_fd, EPOLL_CTL_ADD, pidfd, &event) == 0;
}

bool target_launch(struct target *target, const struct launch *launch, const char *path,
		   struct error *err)
{
	if (!launch_start(launch, path, &target->program, &target->exec_errno, err))
		return false;
	target->is_held = true;
	return add_root(target, target->program) || fail_errno(err, "cannot watch %s", path);
}

bool target_attach(struct target *target, pid_t pid, struct error *err)
{
	pid_t process = (pid_t)proc_status_number(pid, "Tgid");

	if (process <= 0)
		return fail(err, "cannot attach to %d: no such process", pid);
	if (process == getpid())
		return fail(err, "cannot attach to %d: that is utrace itself", pid);
	if (!proc_live_thread(process))
		return fail(err, "cannot attach to %d: it has ended", pid);
	if (proc_is_kernel_thread(process))
		return fail(err, "cannot attach to %d: it is a kernel thread", pid);
	return target_has_root(target, process) || add_root(target, process) ||
	       fail_errno(err, "cannot attach to %d", pid);
}

bool target_has_root(const struct target *target, pid_t pid)
{
	vector_each(root, &target->roots) {
		if (root->pid == pid)
			return true;
	}
	return false;
}

void target_release(struct target *target)
{
	if (target->is_held)
		ptrace(PTRACE_DETACH, target->program, NULL, NULL);
	target->is_held = false;
}

void target_note_end(struct target *target, int status)
{
	target->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	target->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	target->program = 0;
	target->is_held = false;
}

static void reap(struct target *target)
{
	int status = 0;

	waitpid(target->program, &status, 0);
	follow_note_end(target, target->program, status);
	target_note_end(target, status);
}

bool target_update(struct target *target)
{
	bool is_running = false;

	vector_each(root, &target->roots) {
		struct pollfd ended = { .fd = root->pidfd, .events = POLLIN };

		if (root->pidfd >= 0 && poll(&ended, 1, 0) > 0) {
			epoll_ctl(target->wake_fd, EPOLL_CTL_DEL, root->pidfd, NULL);
			close_by_scope(&root->pidfd);
			if (root->pid == target->program)
				reap(target);
		}
		is_running |= root->pidfd >= 0;
	}
	return is_running;
}

void target_free(struct target *target)
{
	if (target->is_held) {
		kill(target->program, SIGKILL);
		reap(target);
	}
	vector_each(root, &target->roots)
		close_by_scope(&root->pidfd);
	vector_free(&target->roots);
	map_free(&target->left_out);
	map_each(slot, &target->tracees)
		free(slot->value);
	map_free(&target->tracees);
	vector_free(&target->unasked);
	map_each(slot, &target->unannounced)
		free(slot->value);
	map_free(&target->unannounced);
	close_by_scope(&target->stop_fd);
	close_by_scope(&target->wake_fd);
}
