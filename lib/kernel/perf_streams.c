// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/perf_streams.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "kernel/shield.h"

/* A thread born during one round may have had nothing to inherit yet. */
enum {
	MOST_ROUNDS = 4
};

struct stream *streams_add(struct streams *streams, enum stream_kind kind,
			   struct perf_event_attr attr, const char *filter)
{
	struct stream *stream = NEW(struct stream);

	attr.read_format = PERF_FORMAT_LOST;
	*stream = (struct stream){ kind, attr, filter ? string_copy(filter) : NULL,
				   .index = streams->all.count };
	vector_push(&streams->all, stream);
	return stream;
}

/* Gives up, one at a time, what older kernels do not have. */
static int open_best(struct perf_event_attr *attr, pid_t tid, int cpu)
{
	for (;;) {
		int fd = perf_open_event(attr, tid, cpu);

		if (fd >= 0 || errno != EINVAL)
			return fd;
		if (attr->sample_type & PERF_SAMPLE_READ)
			attr->sample_type &= ~(uint64_t)PERF_SAMPLE_READ;
		else if (attr->read_format)
			attr->read_format = 0;
		else
			return -1;
	}
}

/*
 * A dying process's files are released from the highest down. Above the run's lock, the events are
 * off before the lock is free and somebody comes to delete them.
 */
static int move_up(int fd, int lowest)
{
	AUTO(close) int low = fd;

	return fd < 0 || fd >= lowest ? take_fd(&low) : fcntl(fd, F_DUPFD_CLOEXEC, lowest);
}

static bool explain(const struct streams *streams, struct error *err)
{
	struct rlimit limit = { 0 };

	if (errno != EMFILE)
		return fail_errno(err, "cannot open a perf event");
	getrlimit(RLIMIT_NOFILE, &limit);
	return fail(
		err,
		"the perf ring needs a descriptor for each thread, CPU and event, and the limit of %ju "
		"ran out after %zu (raise ulimit -n, or use --ring=ftrace)",
		(uintmax_t)limit.rlim_cur, streams->descriptors.count);
}

static bool attach_thread(struct streams *streams, struct stream *stream, pid_t tid,
			  struct error *err)
{
	stream->attr.inherit = tid != EVERY_PROCESS;
	stream->attr.inherit_thread = stream->attr.inherit && !streams->follows_children;
	vector_each(cpu, &streams->cpus) {
		int fd = move_up(open_best(&stream->attr, tid, cpu->number), streams->lowest_fd);
		uint64_t id;

		if (fd < 0) {
			if (errno == ENODEV && tid == EVERY_PROCESS) /* the CPU is offline */
				continue;
			return errno == ESRCH || explain(streams, err);
		}

		struct descriptor *descriptor = NEW(struct descriptor);

		*descriptor = (struct descriptor){ fd, tid, cpu, stream };
		vector_push(&streams->descriptors, descriptor);
		if (stream->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, stream->filter) != 0)
			return fail_errno(err, "cannot give the condition to the kernel");
		if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0 ||
		    ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->fd) != 0)
			return errno == ENODEV || errno == ESRCH ||
			       fail_errno(err, "cannot join a perf event to its buffer");
		map_put(&streams->by_id, id, descriptor);
	}
	return true;
}

static bool attach_process(struct streams *streams, struct stream *stream, pid_t pid,
			   struct error *err)
{
	AUTO(map_free) struct map done = { 0 };

	if (pid == EVERY_PROCESS)
		return attach_thread(streams, stream, pid, err);
	for (size_t round = 0, before = SIZE_MAX; round < MOST_ROUNDS && done.count != before;
	     round++) {
		AUTO(vector_free) pid_vector threads = { 0 };

		before = done.count;
		proc_list_threads(pid, &threads);
		vector_each(tid, &threads) {
			if (map_add(&done, *tid) && !attach_thread(streams, stream, *tid, err))
				return false;
		}
		streams->has_duplicates |= round && done.count != before;
	}
	return true;
}

/* What is done under the shield. */
struct change {
	struct streams *streams;
	struct stream *stream;
	pid_t pid;
	struct error *err;
	bool is_done;
};

static void attach(void *context)
{
	struct change *change = context;

	change->is_done = attach_process(change->streams, change->stream, change->pid, change->err);
}

bool streams_attach(struct streams *streams, struct stream *stream, pid_t pid, struct error *err)
{
	struct change change = { streams, stream, pid, err, false };

	shield_run(attach, &change);
	return change.is_done;
}

static uint64_t lost_by(const struct descriptor *descriptor)
{
	uint64_t counts[2]; /* the hits, and those lost */

	return descriptor->fd >= 0 && read(descriptor->fd, counts, sizeof(counts)) == sizeof(counts)
		       ? counts[1]
		       : 0;
}

void streams_silence(struct streams *streams)
{
	vector_each(each, &streams->descriptors)
		ioctl((*each)->fd, PERF_EVENT_IOC_DISABLE, 0);
}

static void close_descriptors(void *context)
{
	const struct change *change = context;

	vector_each(each, &change->streams->descriptors) {
		if ((*each)->stream != change->stream || (*each)->fd < 0)
			continue;
		/* Or it could lose more between the count and the close. */
		ioctl((*each)->fd, PERF_EVENT_IOC_DISABLE, 0);
		(*each)->cpu->lost_closed += lost_by(*each);
		close_by_scope(&(*each)->fd);
	}
}

void streams_close(struct streams *streams, struct stream *stream)
{
	shield_run(close_descriptors, &(struct change){ .streams = streams, .stream = stream });
	stream->open_ns = 0;
}

bool streams_have_threads(const struct streams *streams, const struct stream *stream)
{
	vector_each(each, &streams->descriptors) {
		struct pollfd hangup = { .fd = (*each)->fd };

		if ((*each)->stream == stream && (*each)->cpu == streams->cpus.items &&
		    poll(&hangup, 1, 0) == 0)
			return true;
	}
	return false;
}

uint64_t streams_count_lost(const struct streams *streams, const struct perf_cpu *cpu)
{
	uint64_t lost = cpu->lost_closed;

	vector_each(each, &streams->descriptors)
		lost += (*each)->cpu == cpu ? lost_by(*each) : 0;
	return lost > cpu->lost_noted ? lost : cpu->lost_noted;
}

void streams_free(struct streams *streams)
{
	vector_each(descriptor, &streams->descriptors) {
		if ((*descriptor)->fd >= 0)
			streams_close(streams, streams->all.items[(*descriptor)->stream->index]);
	}
	vector_each(descriptor, &streams->descriptors)
		free(*descriptor);
	vector_each(stream, &streams->all) {
		map_free(&(*stream)->processes);
		free((*stream)->filter);
		free(*stream);
	}
	vector_each(cpu, &streams->cpus)
		perf_cpu_close(cpu);
	vector_free(&streams->descriptors);
	vector_free(&streams->all);
	vector_free(&streams->cpus);
	map_free(&streams->by_id);
}
