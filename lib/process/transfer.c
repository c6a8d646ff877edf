// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/transfer.h"

#include <fcntl.h>
#include <linux/major.h>
#include <signal.h>
#include <stddef.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include "base/file.h"
#include "base/text.h"
#include "process/proc.h"

enum transfer_form {
	TRANSFER_BUFFER,
	TRANSFER_IOVECS,
	TRANSFER_MESSAGE,
	TRANSFER_FILE, /* the kernel has moved its offset on */
};

/* Any other flag, such as MSG_OOB, MSG_PEEK or MSG_ZEROCOPY, could mean something else twice. */
#define PLAIN_FLAGS (MSG_NOSIGNAL | MSG_MORE | MSG_WAITALL)

static const struct transfer_call {
	long number;
	enum transfer_form form;
	int flags_argument; /* or 0 */
	bool is_receipt;
} transfer_calls[] = {
	{ SYS_write, TRANSFER_BUFFER, 0, false },   { SYS_sendto, TRANSFER_BUFFER, 3, false },
	{ SYS_writev, TRANSFER_IOVECS, 0, false },  { SYS_sendmsg, TRANSFER_MESSAGE, 2, false },
	{ SYS_recvfrom, TRANSFER_BUFFER, 3, true }, { SYS_sendfile, TRANSFER_FILE, 0, false },
};

/* Leaves the count of those in `out`. */
static bool skip_iovecs(pid_t tid, uint64_t address, uint64_t *count, uint64_t done,
			struct transfer_rest *out)
{
	size_t all = MIN(*count, UIO_MAXIOV), first = 0;
	AUTO(free) struct iovec *iovecs = memory_resize(NULL, UIO_MAXIOV, sizeof(*iovecs));

	if (!proc_read_memory(tid, address, iovecs, all * sizeof(*iovecs)))
		return false;
	while (first < all && iovecs[first].iov_len <= done)
		done -= iovecs[first++].iov_len;
	if (first == all || all - first > MAX_REST_IOVECS)
		return false;
	iovecs[first].iov_base = (void *)((uintptr_t)iovecs[first].iov_base + done);
	iovecs[first].iov_len -= done;
	*count = all - first;
	memcpy(out->iovecs, iovecs + first, *count * sizeof(*iovecs));
	return true;
}

/* Ancillary data went with the first byte. */
static bool skip_message(pid_t tid, struct ended_call *call, uint64_t address,
			 struct transfer_rest *out)
{
	struct msghdr message;

	if (!proc_read_memory(tid, call->args[1], &message, sizeof(message)) ||
	    !skip_iovecs(tid, (uintptr_t)message.msg_iov, &message.msg_iovlen, call->result, out))
		return false;
	out->message = (struct msghdr){
		.msg_iov = (void *)(address + offsetof(struct transfer_rest, iovecs)),
		.msg_iovlen = message.msg_iovlen,
	};
	call->args[1] = address;
	return true;
}

static bool skip(pid_t tid, enum transfer_form form, struct ended_call *call, uint64_t address,
		 struct transfer_rest *out)
{
	uint64_t *args = call->args, done = call->result, first = args[1];
	uint64_t *size = &args[form == TRANSFER_FILE ? 3 : 2];

	if (form == TRANSFER_MESSAGE)
		return skip_message(tid, call, address, out);
	if (form == TRANSFER_IOVECS) {
		args[1] = address + offsetof(struct transfer_rest, iovecs);
		return skip_iovecs(tid, first, size, done, out);
	}
	if (done >= *size)
		return false;
	args[1] += form == TRANSFER_BUFFER ? done : 0;
	*size -= done;
	return true;
}

static bool is_blocking(pid_t tid, int fd)
{
	AUTO(free) char *info = file_read("/proc/%d/fdinfo/%d", tid, fd);
	const char *flags = info ? strstr(info, "flags:") : NULL;

	return flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

static bool is_terminal(const struct stat *info)
{
	unsigned driver = S_ISCHR(info->st_mode) ? major(info->st_rdev) : 0;

	return driver == TTY_MAJOR || driver == TTYAUX_MAJOR || driver == UNIX98_PTY_SLAVE_MAJOR;
}

/* Before Linux 5.15 the name of a UNIX socket's protocol does not tell its type. */
static bool is_listed_as_stream(pid_t tid, ino_t inode)
{
	AUTO(free) char *table = file_read("/proc/%d/net/unix", tid);
	char type[8], number[24];

	for (char *rest = table, *line; (line = strsep(&rest, "\n"));) {
		if (sscanf(line, "%*s %*s %*s %*s %7s %*s %23s", type, number) == 2 &&
		    strtoull(number, NULL, 10) == inode)
			return strtol(type, NULL, 16) == SOCK_STREAM;
	}
	return false;
}

/*
 * The rest can use up the ECONNRESET that the program's next call on a TCP socket would have had.
 * A write then gets EPIPE instead, which must not kill it; a read would see a clean end.
 */
static bool is_safe_socket(pid_t tid, const char *path, ino_t inode, bool is_receipt,
			   unsigned flags)
{
	char protocol[32] = "";
	uint64_t pending;

	getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1);
	if (text_equal(protocol, "UNIX-STREAM"))
		return true;
	if (text_equal(protocol, "UNIX"))
		return is_listed_as_stream(tid, inode);
	return text_starts(protocol, "TCP") && !is_receipt &&
	       ((flags & MSG_NOSIGNAL) || proc_ignored_signals(tid, &pending) >> (SIGPIPE - 1) & 1);
}

static bool is_plain_stream(pid_t tid, const struct transfer_call *transfer, int fd, unsigned flags)
{
	AUTO(free) char *path = string_format("/proc/%d/fd/%d", tid, fd);
	struct stat info;

	if (stat(path, &info) != 0 || !is_blocking(tid, fd))
		return false;
	return S_ISSOCK(info.st_mode)
		       ? is_safe_socket(tid, path, info.st_ino, transfer->is_receipt, flags)
		       : S_ISFIFO(info.st_mode) || is_terminal(&info);
}

bool transfer_skip_done(pid_t tid, struct ended_call *call, uint64_t address,
			struct transfer_rest *out)
{
	for (const struct transfer_call *transfer = transfer_calls;
	     transfer < transfer_calls + COUNT_OF(transfer_calls); transfer++) {
		if (transfer->number != call->number)
			continue;

		unsigned flags =
			transfer->flags_argument ? call->args[transfer->flags_argument] : 0;

		return !(flags & ~PLAIN_FLAGS) &&
		       (!transfer->is_receipt || (flags & MSG_WAITALL)) &&
		       skip(tid, transfer->form, call, address, out) &&
		       is_plain_stream(tid, transfer, (int)call->args[0], flags);
	}
	return false;
}
