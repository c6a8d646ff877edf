// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/perf.h"

#include <errno.h>
#include <sys/param.h>

#include "arch/sample.h"
#include "base/clock.h"
#include "engine/uprobe/cpus.h"
#include "engine/uprobe/perf_census.h"
#include "engine/uprobe/perf_guards.h"
#include "engine/uprobe/perf_hotplug.h"
#include "engine/uprobe/perf_records.h"

/* A record with a stack takes this much of the buffer, however little of it is used. */
enum {
	STACK_COPY = 32 << 10,
	STACK_BUFFER = 128 << 20,
	ALL_STACK_BUFFERS = 512 << 20
};

#define MAX_FORK_NS (20 * MILLISECOND)
#define MAX_GENERATIONS 4

struct perf {
	struct ring ring;
	struct streams streams;
	struct stream *life;
	struct map processes; /* those that are followed, as far as is known */
	struct map strangers; /* their children from before the run, which are not */
	struct map census;    /* their threads, while the streams are being attached */
	pid_t stripped;	      /* one whose first thread has ended, and which lives on */
	bool has_started;
	struct map own_children;
	struct guards guards;
	struct perf_storage storage;
};

/* Whether the kernel refused the inherited event that would do the guards' work. */
static bool needs_guards(const struct perf *perf)
{
	return perf->life->attr.inherit && perf->ring.options.follows_children &&
	       !(perf->life->attr.sample_type & PERF_SAMPLE_READ);
}

static bool attach(struct perf *perf, struct stream *stream, pid_t pid, struct error *err)
{
	if (!streams_attach(&perf->streams, stream, pid, NULL, err))
		return false;
	map_put(&stream->processes, pid, (void *)ring_now_ns(&perf->ring));
	return true;
}

static uint64_t attached_ns(const struct stream *stream, pid_t pid)
{
	return (uintptr_t)map_get(&stream->processes, pid);
}

static void guard_threads(struct perf *perf, pid_t pid)
{
	AUTO(vector_free) pid_vector threads = { 0 };

	if (needs_guards(perf))
		proc_list_threads(pid, &threads);
	vector_each(tid, &threads)
		guards_add(&perf->guards, *tid, ring_now_ns(&perf->ring));
}

static bool perf_adopt(struct ring *ring, pid_t pid, enum missing_events missing, struct error *err)
{
	struct perf *perf = (struct perf *)ring;

	map_add(&perf->processes, pid);
	if (missing == MISSING_NONE)
		return true;
	perf->streams.has_duplicates |= perf->has_started;
	vector_each(stream, &perf->streams.all) {
		if ((*stream)->open_ns && ((*stream)->is_late || missing == MISSING_ALL) &&
		    !attach(perf, *stream, pid, err))
			return false;
	}
	guard_threads(perf, pid);
	return true;
}

static bool perf_follow(struct ring *ring, pid_t pid, struct error *err)
{
	struct perf *perf = (struct perf *)ring;
	AUTO(vector_free) pid_vector children = { 0 };

	proc_list_children(pid, &children);
	vector_each(child, &children)
		map_add(&perf->strangers, *child);
	census_take(&perf->census, pid);
	return perf_adopt(ring, pid, MISSING_ALL, err);
}

/* For when births may have gone unrecorded. An orphan cannot be found. */
static void find_descendants(struct perf *perf)
{
	AUTO(vector_free) pid_vector found = { 0 };

	if (!perf->ring.options.follows_children)
		return;
	map_each(slot, &perf->processes)
		proc_list_children((pid_t)slot->key, &found);
	for (size_t i = 0; i < found.count; i++) {
		pid_t pid = found.items[i];

		if (pid != perf->ring.own_pid && !map_get(&perf->strangers, pid) &&
		    map_add(&perf->processes, pid))
			proc_list_children(pid, &found);
	}
}

static bool open_stream(struct perf *perf, enum stream_kind kind, struct perf_event_attr attr,
			const char *filter, struct error *err)
{
	struct stream *stream = streams_add(&perf->streams, kind, attr, filter);

	/* A process may inherit it from one that was given it a moment earlier. */
	stream->is_late = perf->has_started;
	perf->streams.has_duplicates |= stream->is_late;
	map_each(slot, &perf->processes) {
		if (!attach(perf, stream, (pid_t)slot->key, err)) {
			streams_close(&perf->streams, stream);
			return false;
		}
	}
	stream->open_ns = ring_now_ns(&perf->ring);
	return true;
}

static struct perf_event_attr sampling_attr(uint32_t type, uint64_t config, bool has_stack)
{
	struct perf_event_attr attr = perf_base_attr(type, config);

	attr.sample_period = 1;
	attr.sample_id_all = true;
	if (type == PERF_TYPE_TRACEPOINT)
		attr.sample_type |= PERF_SAMPLE_RAW;
	if (has_stack) {
		attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = arch_sample_mask;
		attr.sample_stack_user = STACK_COPY;
	}
	return attr;
}

static bool perf_enable(struct ring *ring, const struct probe_event *event, struct error *err)
{
	struct perf *perf = (struct perf *)ring;
	AUTO(free) char *not_us = NULL;

	/* Or each record of a call that utrace makes would lead to another. */
	if (map_get(&perf->processes, EVERY_PROCESS) && !proc_is_in_pid_namespace())
		not_us = string_format("common_pid != %d && (%s)", getpid(),
				       event->filter ?: "common_pid != 0");
	return open_stream(
		perf, STREAM_PROBE,
		sampling_attr(PERF_TYPE_TRACEPOINT, event->type, event->group.shape.has_stack),
		not_us ?: event->filter, err);
}

static void perf_disable(struct ring *ring, const struct probe_event *event)
{
	struct streams *streams = &((struct perf *)ring)->streams;

	vector_each(each, &streams->all) {
		struct stream *stream = *each;

		if (stream->kind != STREAM_PROBE || stream->attr.config != (uint64_t)event->type)
			continue;
		stream->is_suspended = false;
		if (stream->open_ns)
			streams_close(streams, stream);
	}
}

static bool settle(struct perf *perf, struct error *err)
{
	size_t before = perf->streams.descriptors.count;
	bool is_settled = census_settle(&perf->census, &perf->processes, &perf->streams, err);

	map_free(&perf->census);
	/* Until now a thread may have had the event of an entry, and not that of its exit. */
	vector_each(cpu, &perf->streams.cpus) {
		if (perf->streams.descriptors.count != before)
			cpu->live_ns = ring_now_ns(&perf->ring);
	}
	return is_settled;
}

static bool perf_start(struct ring *ring, struct error *err)
{
	struct perf *perf = (struct perf *)ring;
	struct perf_event_attr timer =
		sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, true);

	map_each(slot, &ring->options.tracepoints->by_type) {
		const struct tracepoint *tracepoint = slot->value;
		struct perf_event_attr attr =
			sampling_attr(PERF_TYPE_TRACEPOINT, tracepoint->type, false);

		/* Without this, an event that counts many at once is recorded as often. */
		attr.sample_type |= PERF_SAMPLE_PERIOD;
		if (!open_stream(perf, STREAM_TRACEPOINT, attr, NULL, err))
			return fail(err, "cannot trace %s: %s", tracepoint->function.name,
				    err->text);
	}
	timer.sample_period = SECOND / MAX(ring->options.profile_hz, 1);
	if (ring->options.profile_hz && !open_stream(perf, STREAM_TIMER, timer, NULL, err))
		return false;
	perf->has_started = true;
	return settle(perf, err);
}

/* A probe stays in the target for as long as a descriptor is open, even one that is disabled. */
static void perf_suspend(struct ring *ring)
{
	struct streams *streams = &((struct perf *)ring)->streams;

	vector_each(each, &streams->all) {
		struct stream *stream = *each;

		if (stream->kind == STREAM_LIFE || !stream->open_ns)
			continue;
		stream->is_suspended = true;
		streams_close(streams, stream);
	}
}

static void perf_take_census(struct ring *ring)
{
	struct perf *perf = (struct perf *)ring;

	find_descendants(perf);
	map_each(slot, &perf->processes)
		census_take(&perf->census, (pid_t)slot->key);
}

/* The first pass waits for the forks that are under way, so that their children can be found. */
static bool perf_reach_newcomers(struct ring *ring, struct error *err)
{
	struct perf *perf = (struct perf *)ring;
	bool is_done = true;

	for (size_t pass = 0, known = 0;
	     is_done && pass < MAX_GENERATIONS && known != perf->processes.count; pass++) {
		known = perf->processes.count;
		is_done = census_settle(&perf->census, &perf->processes, &perf->streams, err);
		find_descendants(perf);
	}
	map_free(&perf->census);
	return is_done;
}

static bool perf_resume(struct ring *ring, struct error *err)
{
	struct perf *perf = (struct perf *)ring;

	perf_take_census(ring);
	for (size_t i = 0, count = perf->streams.all.count; i < count; i++) {
		struct stream *old = perf->streams.all.items[i];

		if (old->is_suspended && !open_stream(perf, old->kind, old->attr, old->filter, err))
			return false;
		old->is_suspended = false;
	}
	return settle(perf, err);
}

static void warn_of_stripped(struct perf *perf)
{
	if (perf->stripped)
		report(perf->ring.options.probes->reporter, REPORT_WARNING,
		       "process %d began a set-uid program or the like, whose first calls are missing",
		       perf->stripped);
	perf->stripped = 0;
}

static void perf_stop(struct ring *ring)
{
	struct perf *perf = (struct perf *)ring;

	warn_of_stripped(perf);
	streams_silence(&perf->streams);
	vector_each(stream, &perf->streams.all) {
		if ((*stream)->open_ns)
			streams_close(&perf->streams, *stream);
	}
}

static bool perf_note_cpu(struct ring *ring, int number, bool is_online)
{
	struct perf *perf = (struct perf *)ring;
	struct perf_cpu *cpu = &perf->streams.cpus.items[number];

	/* The events of a thread outlast a CPU's absence, but those of the CPU itself do not. */
	if (!is_online && map_get(&perf->processes, EVERY_PROCESS))
		streams_leave_cpu(&perf->streams, cpu);
	if (!is_online || cpu->is_used)
		return true;
	if (!perf_cpu_is_online(number))
		return false;
	find_descendants(perf);
	perf_hotplug_add(ring, &perf->streams, cpu, &perf->processes);
	return true;
}

static void perf_tidy(struct ring *ring, uint64_t read_ns)
{
	streams_tidy(&((struct perf *)ring)->streams, read_ns, ring->clock_offset_ns);
}

static bool perf_read(void *context, size_t source, struct record *out)
{
	struct perf *perf = context;

	return perf_records_peek(&perf->streams, &perf->streams.cpus.items[source], &perf->ring,
				 out);
}

/* The kernel strips a process of its events when it gains privileges, and calls that its end. */
static void note_end(struct perf *perf, const struct record *record, struct error *err)
{
	pid_t pid = record->pid;

	if (attached_ns(perf->life, pid) > record->time_ns)
		return;
	if (proc_lives_on(pid)) {
		warn_of_stripped(perf);
		perf->stripped = pid;
		perf_adopt(&perf->ring, pid, MISSING_ALL, err);
	} else if (proc_status_number(pid, "Threads") <= 1) {
		map_take(&perf->processes, pid);
	}
}

/* A child lacks what its parent was given after the fork began. */
static void note_child(struct perf *perf, const struct record *record, struct error *err)
{
	map_add(&perf->processes, record->birth.pid);
	vector_each(each, &perf->streams.all) {
		struct stream *stream = *each;
		uint64_t given_ns = attached_ns(stream, record->pid);

		if (!stream->open_ns || !given_ns ||
		    given_ns + (stream->is_late ? MAX_FORK_NS : 0) < record->time_ns ||
		    attached_ns(stream, record->birth.pid) > record->time_ns)
			continue;
		perf->streams.has_duplicates = true;
		attach(perf, stream, record->birth.pid, err);
	}
}

static void note_life(struct perf *perf, const struct record *record)
{
	struct error err = { 0 };

	if (!perf->life->open_ns || map_get(&perf->processes, EVERY_PROCESS))
		return;
	if (needs_guards(perf))
		guards_note(&perf->guards, record, ring_now_ns(&perf->ring),
			    perf->ring.options.probes->reporter);
	if (record->kind == RECORD_END && record->tid == record->pid)
		note_end(perf, record, &err);
	if (record->kind == RECORD_BIRTH && record->birth.pid != record->pid &&
	    perf->ring.options.follows_children)
		note_child(perf, record, &err);
	/* The first thread also ends when another one calls exec, which keeps its events. */
	if (record->kind == RECORD_EXEC && record->pid == perf->stripped)
		perf->stripped = 0;
	if (record->kind == RECORD_EXEC)
		map_add(&perf->processes, record->pid);
	if (*err.text)
		report(perf->ring.options.probes->reporter, REPORT_WARNING, "%s", err.text);
}

/* When every process is traced, so are utrace and the children of unkillable.h. */
static bool is_own(struct perf *perf, const struct record *record)
{
	if (record->pid == perf->ring.own_pid) {
		if (record->kind == RECORD_BIRTH)
			map_add(&perf->own_children, record->birth.pid);
		return true;
	}
	return record->kind == RECORD_END ? map_take(&perf->own_children, record->pid)
					  : map_get(&perf->own_children, record->pid);
}

static bool perf_decode(struct ring *ring, struct record *record)
{
	struct perf *perf = (struct perf *)ring;

	/* A process outside utrace's PID namespace has no number in it. */
	if (!perf_records_finish(&perf->streams, ring->options.probes, &perf->storage, record) ||
	    record->pid <= 0 || is_own(perf, record))
		return false;
	if (record->pid == perf->stripped && record_is_payload(record))
		warn_of_stripped(perf);
	if (record->kind == RECORD_BIRTH || record->kind == RECORD_END ||
	    record->kind == RECORD_EXEC)
		note_life(perf, record);
	return true;
}

static bool perf_has_threads(struct ring *ring)
{
	struct perf *perf = (struct perf *)ring;

	return streams_have_threads(&perf->streams, perf->life);
}

static uint64_t perf_count_lost(struct ring *ring)
{
	struct streams *streams = &((struct perf *)ring)->streams;
	uint64_t lost = 0;

	vector_each(cpu, &streams->cpus)
		lost += cpu->control ? streams_count_lost(streams, cpu) : 0;
	return lost;
}

static void perf_free(struct ring *ring)
{
	struct perf *perf = (struct perf *)ring;

	guards_free(&perf->guards);
	streams_free(&perf->streams);
	map_free(&perf->processes);
	map_free(&perf->strangers);
	map_free(&perf->census);
	map_free(&perf->own_children);
	free(perf);
}

static const struct ring_ops perf_ops = {
	.survives_deletion = true,
	.follow = perf_follow,
	.adopt = perf_adopt,
	.enable = perf_enable,
	.take_census = perf_take_census,
	.reach_newcomers = perf_reach_newcomers,
	.disable = perf_disable,
	.start = perf_start,
	.suspend = perf_suspend,
	.resume = perf_resume,
	.stop = perf_stop,
	.note_cpu = perf_note_cpu,
	.tidy = perf_tidy,
	.decode = perf_decode,
	.has_threads = perf_has_threads,
	.count_lost = perf_count_lost,
	.free = perf_free,
};

static struct perf_event_attr life_attr(bool wants_mappings)
{
	struct perf_event_attr attr = sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, false);

	attr.sample_type |= PERF_SAMPLE_READ; /* see perf_guards.h */
	attr.task = attr.comm = attr.comm_exec = true;
	attr.mmap = attr.mmap2 = wants_mappings;
	return attr;
}

bool perf_open(struct ring_options options, struct ring **out, struct error *err)
{
	size_t cpu_count = MAX(sysconf(_SC_NPROCESSORS_CONF), 1);
	bool has_stacks = options.wants_stacks || options.profile_hz;
	struct perf *perf = NEW(struct perf);
	AUTO(ring_close) struct ring *ring = &perf->ring;

	if (!options.buffer_size && options.wants_stacks)
		options.buffer_size =
			MAX(MIN(STACK_BUFFER, ALL_STACK_BUFFERS / cpus_count_online()), 4 << 20);
	if (!ring_init(ring, &perf_ops, options, cpu_count, perf_read, err))
		return false;
	if (has_stacks)
		ring->options.buffer_size = MAX(ring->options.buffer_size, 4 * STACK_COPY);
	if (!perf_hotplug_open(ring, &perf->streams, err))
		return false;
	perf->streams.lowest_fd = options.probes->instance->lock_fd + 1;
	perf->streams.follows_children = options.follows_children;
	perf->life = streams_add(&perf->streams, STREAM_LIFE,
				 life_attr(has_stacks || options.wants_mappings), NULL);
	perf->life->attr.context_switch = options.wants_switches;
	perf->life->open_ns = ring_now_ns(ring);
	*out = TAKE(ring);
	return true;
}
