// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/ring.h"

#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"

/* One busy CPU fills 8 MiB in a quarter of a second. */
enum {
	USUAL_BUFFER = 8 << 20,
	SMALL_BUFFER = 1 << 20,
	ALL_BUFFERS = 128 << 20
};

static int64_t read_clock_offset(void)
{
	AUTO(free) char *offsets = file_read("/proc/self/timens_offsets");
	char *rest = offsets ? strstr(offsets, "monotonic") : NULL;

	if (!rest)
		return 0;

	int64_t seconds = strtoll(rest + strlen("monotonic"), &rest, 10);

	return seconds * (int64_t)SECOND + strtoll(rest, NULL, 10);
}

bool ring_init(struct ring *ring, const struct ring_ops *ops, struct ring_options options,
	       size_t cpu_count, merge_read_fn *read, struct error *err)
{
	if (!options.buffer_size)
		options.buffer_size =
			MAX(SMALL_BUFFER, MIN(USUAL_BUFFER, ALL_BUFFERS / MAX(cpu_count, 1)));
	*ring = (struct ring){
		.ops = ops,
		.options = options,
		.own_pid = getpid(),
		.clock_offset_ns = read_clock_offset(),
	};
	merge_init(&ring->merge, cpu_count, read, ring);
	ring->wake_fd = epoll_create1(EPOLL_CLOEXEC);
	return ring->wake_fd >= 0 || fail_errno(err, "cannot watch the kernel's buffers");
}

bool ring_watch(struct ring *ring, int fd, struct error *err)
{
	struct epoll_event event = { .events = EPOLLIN };

	return epoll_ctl(ring->wake_fd, EPOLL_CTL_ADD, fd, &event) == 0 ||
	       fail_errno(err, "cannot watch the kernel's buffers");
}

void ring_close(struct ring *ring)
{
	close_by_scope(&ring->wake_fd);
	merge_free(&ring->merge);
	ring->ops->free(ring);
}

bool ring_is_in_pid_namespace(void)
{
	const ino_t first_namespace = 0xeffffffc;
	struct stat info;

	return stat("/proc/self/ns/pid", &info) == 0 && info.st_ino != first_namespace;
}

uint64_t ring_now_ns(const struct ring *ring)
{
	return clock_now_ns() - ring->clock_offset_ns;
}

struct record *ring_next(struct ring *ring, uint64_t until_ns)
{
	struct record *record;

	while ((record = merge_next(&ring->merge, until_ns)) && !ring->ops->admit(ring, record))
		;
	return record;
}
