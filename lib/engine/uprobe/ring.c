// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/ring.h"

#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "engine/uprobe/cpus.h"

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
			MAX(SMALL_BUFFER, MIN(USUAL_BUFFER, ALL_BUFFERS / cpus_count_online()));
	*ring = (struct ring){
		.ops = ops,
		.options = options,
		.own_pid = getpid(),
		.clock_offset_ns = read_clock_offset(),
		.online_fd = cpus_open_list("online"),
		.is_online = memory_zeroed(cpu_count * sizeof(bool)),
	};
	ring->looked_ns = ring_now_ns(ring);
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
	close_by_scope(&ring->online_fd);
	free(ring->is_online);
	merge_free(&ring->merge);
	ring->ops->free(ring);
}

uint64_t ring_now_ns(const struct ring *ring)
{
	return clock_now_ns() - ring->clock_offset_ns;
}

void ring_update_cpus(struct ring *ring)
{
	size_t count = ring->merge.source_count;
	AUTO(free) bool *is_online = memory_zeroed(count * sizeof(bool));
	uint64_t now_ns = ring_now_ns(ring);

	if (!cpus_read_list(ring->online_fd, is_online, count))
		return;
	for (size_t i = 0; i < count; i++) {
		if (is_online[i] != ring->is_online[i] &&
		    ring->ops->note_cpu(ring, (int)i, is_online[i]))
			ring->is_online[i] = is_online[i];
	}
	ring->looked_ns = now_ns;
}

void ring_suspend(struct ring *ring)
{
	if (ring->suspended_ns)
		return;
	ring->suspended_ns = ring_now_ns(ring);
	ring->mark = (struct record){ .kind = RECORD_LOST,
				      .time_ns = ring->suspended_ns,
				      .lost = LOST_UNKNOWN };
	/* If the end of the last gap has not been read, that one just goes on. */
	ring->suspension =
		ring->suspension == SUSPENSION_ENDING ? SUSPENSION_MARKED : SUSPENSION_STARTING;
	ring->ops->suspend(ring);
}

bool ring_resume(struct ring *ring, struct error *err)
{
	if (!ring->ops->resume(ring, err))
		return false;
	ring->suspended_ns = 0;
	ring->mark = (struct record){ .kind = RECORD_RESUMED, .time_ns = ring_now_ns(ring) };
	ring->suspension = SUSPENSION_ENDING;
	return true;
}

/* Events go out and in one at a time, so a hit inside a suspension could lack its partner. */
static bool admit(struct ring *ring, struct record *record)
{
	bool is_in_gap =
		ring->suspension == SUSPENSION_MARKED || ring->suspension == SUSPENSION_ENDING;

	if ((record->kind == RECORD_RAW && !ring->ops->decode(ring, record)) ||
	    (is_in_gap && record_is_payload(record)))
		return false;
	if (record->kind == RECORD_RAW) {
		record->point = tracepoints_decode(ring->options.tracepoints, record->raw);
		record->kind = RECORD_POINT;
	}
	return true;
}

static struct record *take_next(struct ring *ring, uint64_t until_ns)
{
	if (!ring->has_sequel)
		return merge_next(&ring->merge, until_ns);
	ring->has_sequel = false;
	return &ring->sequel;
}

struct record *ring_next(struct ring *ring, uint64_t until_ns)
{
	bool is_starting = ring->suspension == SUSPENSION_STARTING;
	bool has_mark = (is_starting || ring->suspension == SUSPENSION_ENDING) &&
			ring->mark.time_ns <= until_ns;
	struct record *record;

	if (has_mark)
		until_ns = ring->mark.time_ns;
	while ((record = take_next(ring, until_ns)) && !admit(ring, record))
		;
	if (record || !has_mark)
		return record;
	ring->suspension = is_starting ? SUSPENSION_MARKED : SUSPENSION_NONE;
	return &ring->mark;
}
