// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/memory.h"

enum {
	FULL_AT = 256 << 10
};

/*
 * O_NONBLOCK on stdout itself would change it for the program and the shell too, so a pipe or a
 * terminal is opened a second time. If that is not allowed, writes may block after all.
 */
static int open_stdout(void)
{
	struct stat info;
	int fd = -1;

	if (fstat(STDOUT_FILENO, &info) == 0 && (S_ISFIFO(info.st_mode) || isatty(STDOUT_FILENO)))
		fd = open("/proc/self/fd/1", O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
	return fd >= 0 ? fd : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

bool output_open(struct output *output, const char *path, struct error *err)
{
	struct stat info;
	bool is_new = path && lstat(path, &info) != 0 && errno == ENOENT;

	*output = (struct output){
		.name = path,
		.is_provisional = is_new,
		.fd = path ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666)
			   : open_stdout(),
	};
	if (output->fd < 0 || fstat(output->fd, &info) != 0)
		return fail_errno(err, "cannot write to %s", path ?: "stdout");
	if (path)
		fcntl(output->fd, F_SETFL, O_NONBLOCK);
	output->is_socket = S_ISSOCK(info.st_mode);
	output->is_terminal = isatty(output->fd);
	return true;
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

bool output_is_full(const struct output *output)
{
	return output->pending.length >= FULL_AT;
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
