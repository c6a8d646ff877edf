// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/fatal_signals.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/cn_proc.h>
#include <linux/connector.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/memory.h"

#define PAYLOAD_AT NLMSG_LENGTH(sizeof(struct cn_msg))

enum {
	SIGNAL_BITS = 0x7f /* of a wait status */
};

/* Or every fork, exec and exit on the machine would be queued. Loads are big-endian. */
static bool keep_only_deaths(int fd)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, PAYLOAD_AT + offsetof(struct proc_event, what)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, htonl(PROC_EVENT_COREDUMP), 3, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, htonl(PROC_EVENT_EXIT), 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 PAYLOAD_AT + offsetof(struct proc_event, event_data.exit.exit_code)),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, htonl(SIGNAL_BITS), 0, 1),
		BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
		BPF_STMT(BPF_RET | BPF_K, 0),
	};
	struct sock_fprog filter = { COUNT_OF(code), code };

	return setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) == 0;
}

static bool ask(int fd, enum proc_cn_mcast_op request)
{
	char message[PAYLOAD_AT + sizeof(request)];
	struct nlmsghdr header = { .nlmsg_len = sizeof(message), .nlmsg_type = NLMSG_DONE };
	struct cn_msg envelope = { .id = { CN_IDX_PROC, CN_VAL_PROC }, .len = sizeof(request) };

	memcpy(message, &header, sizeof(header));
	memcpy(message + NLMSG_HDRLEN, &envelope, sizeof(envelope));
	memcpy(message + PAYLOAD_AT, &request, sizeof(request));
	return send(fd, message, sizeof(message), 0) == sizeof(message);
}

int fatal_signals_open(void)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = CN_IDX_PROC };
	AUTO(close)
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_CONNECTOR);

	return fd >= 0 && keep_only_deaths(fd) &&
			       bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
			       ask(fd, PROC_CN_MCAST_LISTEN)
		       ? take_fd(&fd)
		       : -1;
}

bool fatal_signals_read(int fd, struct fatal_signal *out)
{
	char message[PAYLOAD_AT + sizeof(struct proc_event)];
	struct proc_event event;
	ssize_t length;

	/* An overflow is told once, ahead of the messages that did fit. */
	do {
		length = recv(fd, message, sizeof(message), 0);
	} while (length < 0 && errno == ENOBUFS);
	if (length != sizeof(message))
		return false;
	memcpy(&event, message + PAYLOAD_AT, sizeof(event));
	if (event.what == PROC_EVENT_COREDUMP)
		*out = (struct fatal_signal){ .pid = event.event_data.coredump.process_tgid,
					      .culprit = event.event_data.coredump.process_pid };
	else
		*out = (struct fatal_signal){ .pid = event.event_data.exit.process_tgid,
					      .signal = WTERMSIG(event.event_data.exit.exit_code) };
	return true;
}

void fatal_signals_close(int fd)
{
	if (fd < 0)
		return;
	ask(fd, PROC_CN_MCAST_IGNORE);
	close(fd);
}
