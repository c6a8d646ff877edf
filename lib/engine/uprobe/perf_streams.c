// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/perf_streams.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "engine/uprobe/unkillable.h"

/* A thread born during one round may have had nothing to inherit yet. */
enum {
	MAX_ROUNDS = 4
};

/* What is done in the unkillable child. A stream or a CPU that is NULL stands for all. */
struct change {
	struct streams *streams;
	struct stream *stream;
	struct perf_cpu *cpu;
	pid_t pid;
	struct error *err;
	bool skips_attached; /* threads that have a descriptor of the stream get no other */
	bool is_done;
};

struct stream *streams_add(struct streams *streams, enum stream_kind kind,
			   struct perf_event_attr attr, const char *filter)
{
	struct stream *stream = NEW(struct stream);

	attr.read_format = PERF_FORMAT_LOST;
	*stream = (struct stream){ .kind = kind,
				   .attr = attr,
				   .filter = filter ? string_copy(filter) : NULL };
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
 * A dying process's files are released from the highest down. With descriptors above that of the
 * run's lock, the events are off before the lock is free and another run can delete them.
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
		(uintmax_t)limit.rlim_cur, streams->descriptors.count - streams->closed_count);
}

static bool attach_on(struct streams *streams, struct stream *stream, pid_t tid,
		      struct perf_cpu *cpu, struct error *err)
{
	int fd = move_up(open_best(&stream->attr, tid, cpu->number), streams->lowest_fd);

	if (fd < 0 && errno == ENODEV && tid == EVERY_PROCESS) {
		cpu->is_used = false; /* it is offline */
		return true;
	}
	if (fd < 0)
		return errno == ESRCH || explain(streams, err);

	struct descriptor *descriptor = NEW(struct descriptor);

	*descriptor = (struct descriptor){ .fd = fd, .tid = tid, .cpu = cpu, .stream = stream };
	vector_push(&streams->descriptors, descriptor);
	stream->descriptor_count++;
	if (stream->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, stream->filter) != 0)
		return fail_errno(err, "cannot give the condition to the kernel");
	if (ioctl(fd, PERF_EVENT_IOC_ID, &descriptor->id) != 0 ||
	    ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->fd) != 0)
		return errno == ENODEV || errno == ESRCH ||
		       fail_errno(err, "cannot join a perf event to its buffer");
	map_put(&streams->by_id, descriptor->id, descriptor);
	return true;
}

static bool attach_thread(const struct change *change, pid_t tid)
{
	struct streams *streams = change->streams;
	struct stream *stream = change->stream;

	stream->attr.inherit = tid != EVERY_PROCESS;
	stream->attr.inherit_thread = stream->attr.inherit && !streams->follows_children;
	vector_each(cpu, &streams->cpus) {
		if (cpu->is_used && (!change->cpu || cpu == change->cpu) &&
		    !attach_on(streams, stream, tid, cpu, change->err))
			return false;
	}
	return true;
}

static bool attach_process(const struct change *change)
{
	AUTO(map_free) struct map done = { 0 };

	if (change->pid == EVERY_PROCESS)
		return attach_thread(change, EVERY_PROCESS);
	vector_each(each, &change->streams->descriptors) {
		if (change->skips_attached && (*each)->stream == change->stream)
			map_add(&done, (*each)->tid);
	}
	for (size_t round = 0, before = SIZE_MAX; round < MAX_ROUNDS && done.count != before;
	     round++) {
		AUTO(vector_free) pid_vector threads = { 0 };

		before = done.count;
		proc_list_threads(change->pid, &threads);
		vector_each(tid, &threads) {
			if (map_add(&done, *tid) && !attach_thread(change, *tid))
				return false;
		}
		change->streams->has_duplicates |= round && done.count != before;
	}
	return true;
}

static void attach(void *context)
{
	struct change *change = context;

	change->is_done = attach_process(change);
}

bool streams_attach(struct streams *streams, struct stream *stream, pid_t pid, struct perf_cpu *cpu,
		    struct error *err)
{
	struct change change = { streams, stream, cpu, pid, err, .skips_attached = false };

	unkillable_run(attach, &change);
	return change.is_done;
}

bool streams_attach_rest(struct streams *streams, pid_t pid, struct error *err)
{
	streams->has_duplicates = true;
	vector_each(stream, &streams->all) {
		struct change change = { streams, *stream, NULL, pid, err, .skips_attached = true };

		if (!(*stream)->open_ns)
			continue;
		unkillable_run(attach, &change);
		if (!change.is_done)
			return false;
	}
	return true;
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

static void close_descriptor(struct streams *streams, struct descriptor *descriptor)
{
	if (descriptor->fd < 0)
		return;
	/* Or it could lose more between the count and the close. */
	ioctl(descriptor->fd, PERF_EVENT_IOC_DISABLE, 0);
	descriptor->cpu->lost_closed += lost_by(descriptor);
	close_by_scope(&descriptor->fd);
	streams->closed_count++;
}

static void close_descriptors(void *context)
{
	const struct change *change = context;

	vector_each(each, &change->streams->descriptors) {
		if ((!change->stream || (*each)->stream == change->stream) &&
		    (!change->cpu || (*each)->cpu == change->cpu))
			close_descriptor(change->streams, *each);
	}
}

void streams_close(struct streams *streams, struct stream *stream)
{
	unkillable_run(close_descriptors, &(struct change){ .streams = streams, .stream = stream });
	stream->open_ns = 0;
}

void streams_leave_cpu(struct streams *streams, struct perf_cpu *cpu)
{
	unkillable_run(close_descriptors, &(struct change){ .streams = streams, .cpu = cpu });
	cpu->is_used = false;
}

/* It hangs up when its thread has ended, and all that inherited from that. */
static bool has_threads(const struct descriptor *descriptor)
{
	struct pollfd hangup = { .fd = descriptor->fd };

	return descriptor->fd >= 0 && (poll(&hangup, 1, 0) <= 0 || !(hangup.revents & POLLHUP));
}

static void close_dead(void *context)
{
	struct streams *streams = context;

	vector_each(each, &streams->descriptors) {
		if (!has_threads(*each))
			close_descriptor(streams, *each);
	}
}

static void free_descriptors(struct streams *streams, uint64_t read_ns, uint64_t now_ns)
{
	size_t kept = 0;

	vector_each(each, &streams->descriptors) {
		struct descriptor *descriptor = *each;

		if (descriptor->fd < 0 && !descriptor->closed_ns)
			descriptor->closed_ns = now_ns;
		if (descriptor->fd >= 0 || descriptor->closed_ns > read_ns) {
			streams->descriptors.items[kept++] = descriptor;
			continue;
		}
		map_take(&streams->by_id, descriptor->id);
		descriptor->stream->descriptor_count--;
		streams->closed_count--;
		free(descriptor);
	}
	streams->descriptors.count = kept;
}

static void stream_free(struct stream *stream)
{
	map_free(&stream->processes);
	map_free(&stream->owners);
	free(stream->filter);
	free(stream);
}

static void free_streams(struct streams *streams)
{
	size_t kept = 0;

	vector_each(each, &streams->all) {
		struct stream *stream = *each;

		if (stream->kind != STREAM_PROBE || stream->open_ns || stream->is_suspended ||
		    stream->descriptor_count)
			streams->all.items[kept++] = stream;
		else
			stream_free(stream);
	}
	streams->all.count = kept;
}

void streams_tidy(struct streams *streams, uint64_t read_ns, int64_t clock_offset_ns)
{
	size_t open_count = streams->descriptors.count - streams->closed_count;

	/* The search takes a system call for each, so it waits until there are half as many again.
	 */
	if (open_count > streams->surveyed_count + streams->surveyed_count / 2) {
		unkillable_run(close_dead, streams);
		streams->surveyed_count = streams->descriptors.count - streams->closed_count;
	}
	streams->surveyed_count = MIN(streams->surveyed_count, open_count);
	if (streams->closed_count) {
		/* The time is taken only now, since a thread may have run on into the search. */
		free_descriptors(streams, read_ns, clock_now_ns() - clock_offset_ns);
		free_streams(streams);
	}
}

bool streams_have_threads(const struct streams *streams, const struct stream *stream)
{
	vector_each(each, &streams->descriptors) {
		if ((*each)->stream == stream && has_threads(*each))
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
			streams_close(streams, (*descriptor)->stream);
	}
	vector_each(descriptor, &streams->descriptors)
		free(*descriptor);
	vector_each(stream, &streams->all)
		stream_free(*stream);
	vector_each(cpu, &streams->cpus)
		perf_cpu_close(cpu);
	vector_free(&streams->descriptors);
	vector_free(&streams->all);
	vector_free(&streams->cpus);
	map_free(&streams->by_id);
}
