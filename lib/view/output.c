// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/memory.h"

enum {
	READER_POLL_MS = 10,
	READER_PATIENCE_MS = 250
};

/*
 * O_NONBLOCK on stdout itself would change it for the program and the shell too, so a pipe or a
 * terminal is opened a second time. If that is not allowed, writes may block after all.
 */
static int open_standard(int standard)
{
	AUTO(free) char *link = string_format("/proc/self/fd/%d", standard);
	struct stat info;
	int fd = -1;

	if (fstat(standard, &info) == 0 && (S_ISFIFO(info.st_mode) || isatty(standard)))
		fd = open(link, O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
	return fd >= 0 ? fd : fcntl(standard, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

/* A blocking open would be deaf to signals, which are blocked, and no poll tells of a reader. */
static bool open_fifo(struct output *output, struct error *err)
{
	for (uint64_t waited_ms = 0;; waited_ms += READER_POLL_MS) {
		output->fd = open(output->name, O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
		if (output->fd >= 0 || errno != ENXIO)
			return output->fd >= 0 ||
			       fail_errno(err, "cannot write to %s", output->name);
		if (waited_ms == READER_PATIENCE_MS)
			report(output->reporter, REPORT_STATUS, "waiting for a reader of %s",
			       output->name);
		if (!report_progress(output->reporter, "readers", 0, 1, err))
			return false;
		poll(NULL, 0, READER_POLL_MS);
	}
}

static bool open_path(struct output *output, struct error *err)
{
	struct stat info;

	if (output->reporter && stat(output->name, &info) == 0 && S_ISFIFO(info.st_mode))
		return open_fifo(output, err);
	output->is_provisional = lstat(output->name, &info) != 0 && errno == ENOENT;
	output->fd = open(output->name, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
	if (output->fd < 0)
		return fail_errno(err, "cannot write to %s", output->name);
	/* Without O_APPEND, a file that logrotate has truncated would get a hole of zeros. */
	fcntl(output->fd, F_SETFL, O_NONBLOCK | O_APPEND);
	return true;
}

bool output_open(struct output *output, const char *path, struct error *err)
{
	struct stat info;

	*output = (struct output){
		.reporter = output->reporter,
		.name = path,
		.fd = path ? -1 : open_standard(STDOUT_FILENO),
	};
	if (path && !open_path(output, err))
		return false;
	if (output->fd < 0 || fstat(output->fd, &info) != 0)
		return fail_errno(err, "cannot write to %s", path ?: "stdout");
	output->is_socket = S_ISSOCK(info.st_mode);
	output->is_terminal = isatty(output->fd);
	return true;
}

bool output_is_terminal(const char *path)
{
	struct stat info;

	if (!path)
		return isatty(STDOUT_FILENO);
	if (stat(path, &info) != 0 || !S_ISCHR(info.st_mode))
		return false;

	int fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
	bool is_terminal = isatty(fd);

	close(fd);
	return is_terminal;
}

void output_open_stderr(struct output *output)
{
	struct stat info;

	*output = (struct output){ .name = "stderr", .fd = open_standard(STDERR_FILENO) };
	output->is_socket = fstat(output->fd, &info) == 0 && S_ISSOCK(info.st_mode);
	output->is_terminal = isatty(output->fd);
}

bool output_begin(struct output *output, struct error *err)
{
	output->is_provisional = false;
	return !output->name || ftruncate(output->fd, 0) == 0 || errno == EINVAL ||
	       fail_errno(err, "cannot write to %s", output->name);
}

void output_flush(struct output *output)
{
	struct buffer *pending = &output->pending;
	size_t done = 0;

	while (done < pending->length && !output->failure) {
		const char *bytes = pending->bytes + done;
		size_t size = pending->length - done;
		ssize_t written = output->is_socket ? send(output->fd, bytes, size,
							   MSG_DONTWAIT | MSG_NOSIGNAL)
						    : write(output->fd, bytes, size);

		if (written >= 0)
			done += written;
		else if (errno == EAGAIN)
			break;
		else if (errno != EINTR)
			output->failure = errno == ECONNRESET ? EPIPE : errno;
	}
	pending->length = output->failure ? 0 : pending->length - done;
	if (pending->length && done)
		memmove(pending->bytes, pending->bytes + done, pending->length);
}

struct pollfd output_poll(const struct output *output)
{
	return (struct pollfd){
		.fd = output->failure ? -1 : output->fd,
		.events = output->pending.length ? POLLOUT : 0,
	};
}

void output_polled(struct output *output, struct pollfd polled)
{
	if (polled.revents & (POLLERR | POLLHUP))
		output->failure = EPIPE;
	output_flush(output);
}

bool output_close(struct output *output, struct error *err)
{
	if (close(take_fd(&output->fd)) != 0 && !output->failure)
		output->failure = errno;
	if (output->is_provisional)
		unlink(output->name);
	buffer_free(&output->pending);
	errno = output->failure;
	return !output->failure || fail_errno(err, "cannot write to %s", output->name ?: "stdout");
}
