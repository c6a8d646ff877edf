// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/ftrace.h"

#include <sched.h>
#include <sys/param.h>

#include "base/map.h"
#include "base/text.h"
#include "engine/uprobe/event_format.h"
#include "engine/uprobe/ftrace_cpu.h"
#include "engine/uprobe/tracefs_io.h"
#include "engine/uprobe/unkillable.h"
#include "process/proc.h"

/* A record names only its thread, so these tracepoints keep track of which process that is in. */
enum life_event {
	LIFE_BIRTH,
	LIFE_END,
	LIFE_EXEC,
	LIFE_RENAME,
	LIFE_EVENTS
};
enum {
	FIELD_THREAD,
	FIELD_SUBJECT,
	FIELD_FLAGS,
	FIELD_COMM = FIELD_FLAGS,
	MAX_LIFE_FIELDS
};

static const struct {
	const char *system, *event;
	size_t field_count;
	const char *fields[MAX_LIFE_FIELDS];
} life_events[LIFE_EVENTS] = {
	{ "task", "task_newtask", 3, { "common_pid", "pid", "clone_flags" } },
	{ "sched", "sched_process_exit", 1, { "common_pid" } },
	{ "sched", "sched_process_exec", 2, { "common_pid", "old_pid" } },
	/* Some kernels from 6.14 on do not say which thread is renamed. */
	{ "task", "task_rename", 3, { "common_pid", "?pid", "newcomm" } },
};

struct ftrace {
	struct ring ring;
	const char *instance;
	VECTOR(struct ftrace_cpu) cpus; /* by number */
	int types[LIFE_EVENTS];
	size_t offsets[LIFE_EVENTS][MAX_LIFE_FIELDS];
	struct map processes; /* tid -> pid */
	struct map roots;
	VECTOR(const struct probe_event *) enabled;
};

static bool set(const struct ftrace *ftrace, const char *file, const char *text, struct error *err)
{
	return tracefs_io_write(text, "instances/%s/%s", ftrace->instance, file) ||
	       fail_errno(err, "cannot set %s in tracefs", file);
}

static void set_process(struct ftrace *ftrace, pid_t tid, pid_t pid)
{
	map_put(&ftrace->processes, tid, (void *)(intptr_t)pid);
}

/* A birth can be lost in a gap. */
static pid_t process_of(struct ftrace *ftrace, pid_t tid)
{
	pid_t pid = (pid_t)(intptr_t)map_get(&ftrace->processes, tid);

	if (!pid) {
		pid = (pid_t)proc_status_number(tid, "Tgid");
		pid = pid > 0 ? pid : tid;
		set_process(ftrace, tid, pid);
	}
	return pid;
}

static void read_followed(const struct ftrace *ftrace, struct map *tids)
{
	AUTO(free) char *list = tracefs_io_read("instances/%s/set_event_pid", ftrace->instance);
	long tid;

	for (char *rest = list; rest && (tid = strtol(rest, &rest, 10)) > 0;)
		map_add(tids, tid);
}

/* False if the scan proves nothing: a thread that ended may have left an unseen child. */
static bool list_missing(struct ftrace *ftrace, pid_t pid, struct buffer *missing)
{
	AUTO(vector_free) pid_vector threads = { 0 };
	AUTO(map_free) struct map followed = { 0 };

	proc_list_threads(pid, &threads);

	bool is_sure = proc_status_number(pid, "Threads") <= (long)threads.count;

	read_followed(ftrace, &followed);
	vector_each(tid, &threads) {
		set_process(ftrace, *tid, pid);
		if (map_get(&followed, *tid))
			continue;
		if (*tid == pid || proc_is_alive(*tid))
			buffer_format(missing, "%d ", *tid);
		else
			is_sure = false;
	}
	/* An empty list would mean every process. */
	if (!followed.count && !missing->length)
		buffer_format(missing, "%d ", pid);
	return is_sure;
}

/*
 * The kernel adds the threads that a listed one starts. One that starts while the list is being
 * replaced is missed, so go round until none is missing. A write waits for a grace period.
 */
static bool ftrace_follow(struct ring *ring, pid_t pid, struct error *err)
{
	enum {
		MAX_WRITES = 20,
		MAX_LOOKS = 100
	};
	struct ftrace *ftrace = (struct ftrace *)ring;

	AUTO(free) char *own = string_format("%d", ring->own_pid);

	if (pid == EVERY_PROCESS)
		return set(ftrace, "set_event_notrace_pid", own, err);
	map_add(&ftrace->roots, pid);
	set_process(ftrace, pid, pid);
	for (int looks = 0, writes = 0; looks < MAX_LOOKS && writes < MAX_WRITES; looks++) {
		AUTO(buffer_free) struct buffer missing = { 0 };

		if (list_missing(ftrace, pid, &missing) && !missing.length)
			break;
		if (!missing.length)
			continue;
		if (!set(ftrace, "set_event_pid", buffer_string(&missing), err))
			return false;
		writes++;
	}
	return true;
}

static bool plant(const struct ftrace *ftrace, const struct probe_event *event, struct error *err)
{
	return unkillable_write("1", "instances/%s/events/%s/%s/enable", ftrace->instance,
				ftrace->instance, event->name) ||
	       fail_errno(err, "cannot plant probes in %s",
			  event->group.sites.items[0]->binary->path);
}

static bool ftrace_enable(struct ring *ring, const struct probe_event *event, struct error *err)
{
	struct ftrace *ftrace = (struct ftrace *)ring;
	const char *instance = ftrace->instance;

	if (event->filter && !tracefs_io_write(event->filter, "instances/%s/events/%s/%s/filter",
					       instance, instance, event->name))
		return fail_errno(err, "cannot give the condition to the kernel");
	if (!plant(ftrace, event, err))
		return false;
	vector_push(&ftrace->enabled, event);
	return true;
}

static void ftrace_disable(struct ring *ring, const struct probe_event *event)
{
	struct ftrace *ftrace = (struct ftrace *)ring;

	vector_each(each, &ftrace->enabled) {
		if (*each != event)
			continue;
		vector_remove(&ftrace->enabled, each - ftrace->enabled.items);
		unkillable_write("0", "instances/%s/events/%s/%s/enable", ftrace->instance,
				 ftrace->instance, event->name);
		return;
	}
}

static bool switch_tracepoint(const struct ftrace *ftrace, const char *system, const char *event,
			      bool is_on, struct error *err)
{
	return tracefs_io_write(is_on ? "1" : "0", "instances/%s/events/%s/%s/enable",
				ftrace->instance, system, event) ||
	       fail_errno(err, "cannot trace %s:%s", system, event);
}

static bool uses(const struct ftrace *ftrace, enum life_event event)
{
	return event != LIFE_RENAME || ftrace->ring.options.wants_comm;
}

static enum life_event life_event_with(const struct ftrace *ftrace, int type)
{
	enum life_event event = 0;

	while (event < LIFE_EVENTS && ftrace->types[event] != type)
		event++;
	return event;
}

/* Those of --event, but for any that the ring needs for itself. */
static bool switch_tracepoints(const struct ftrace *ftrace, bool is_on, struct error *err)
{
	map_each(slot, &ftrace->ring.options.tracepoints->by_type) {
		const struct tracepoint *tracepoint = slot->value;

		if (life_event_with(ftrace, tracepoint->type) == LIFE_EVENTS &&
		    !switch_tracepoint(ftrace, tracepoint->system, tracepoint->name, is_on, err))
			return false;
	}
	return true;
}

static bool ftrace_start(struct ring *ring, struct error *err)
{
	struct ftrace *ftrace = (struct ftrace *)ring;

	for (int i = 0; i < LIFE_EVENTS; i++) {
		if (uses(ftrace, i) && !switch_tracepoint(ftrace, life_events[i].system,
							  life_events[i].event, true, err))
			return false;
	}
	return switch_tracepoints(ftrace, true, err) && set(ftrace, "tracing_on", "1", err);
}

static void ftrace_suspend(struct ring *ring)
{
	struct ftrace *ftrace = (struct ftrace *)ring;
	struct error unused;

	switch_tracepoints(ftrace, false, &unused);
	unkillable_write("0", "instances/%s/events/%s/enable", ftrace->instance, ftrace->instance);
}

static bool ftrace_resume(struct ring *ring, struct error *err)
{
	struct ftrace *ftrace = (struct ftrace *)ring;

	vector_each(event, &ftrace->enabled) {
		if (!plant(ftrace, *event, err))
			return false;
	}
	return switch_tracepoints(ftrace, true, err);
}

static void ftrace_stop(struct ring *ring)
{
	const char *instance = ((struct ftrace *)ring)->instance;

	tracefs_io_write("0", "instances/%s/tracing_on", instance);
	/* Left to the instance's removal, each of these would wait for a grace period in turn. */
	for (int i = 0; i < LIFE_EVENTS; i++)
		tracefs_io_write("0", "instances/%s/events/%s/%s/enable", instance,
				 life_events[i].system, life_events[i].event);
	tracefs_io_write("0", "instances/%s/options/event-fork", instance);
	unkillable_write("0", "instances/%s/events/%s/enable", instance, instance);
}

/* Does nothing for a CPU that has no buffer yet. */
static bool add_cpu(struct ftrace *ftrace, struct ftrace_cpu *cpu, struct error *err)
{
	return ftrace_cpu_open(cpu, err) &&
	       (cpu->fd < 0 || ring_watch(&ftrace->ring, cpu->fd, err));
}

/* The kernel makes a buffer before the CPU runs anything, and keeps it if the CPU goes. */
static bool ftrace_note_cpu(struct ring *ring, int number, bool is_online)
{
	struct ftrace *ftrace = (struct ftrace *)ring;
	struct ftrace_cpu *cpu = &ftrace->cpus.items[number];
	struct error err;

	if (is_online && cpu->fd < 0 && !add_cpu(ftrace, cpu, &err))
		report(ring->options.probes->reporter, REPORT_WARNING,
		       "calls on CPU %d, which came online, are missing: %s", number, err.text);
	return true;
}

static bool ftrace_read(void *context, size_t source, struct record *out)
{
	return ftrace_cpu_read(&((struct ftrace *)context)->cpus.items[source], out);
}

static bool has_field(const struct ftrace *ftrace, const struct record *record,
		      enum life_event event, size_t field)
{
	size_t size = field == FIELD_FLAGS ? sizeof(uint64_t) : sizeof(uint32_t);

	if (event == LIFE_RENAME && field == FIELD_COMM)
		size = sizeof(struct comm);

	return ftrace->offsets[event][field] + size <= record->raw.size;
}

/* LIFE_EVENTS if it is none, or is cut short. */
static enum life_event life_event_of(const struct ftrace *ftrace, const struct record *record)
{
	enum life_event event = life_event_with(ftrace, event_type_of(record->raw.data));

	for (size_t i = 0; event != LIFE_EVENTS && i < life_events[event].field_count; i++) {
		if (!has_field(ftrace, record, event, i))
			return LIFE_EVENTS;
	}
	return event;
}

static void decode_life_event(struct ftrace *ftrace, enum life_event event, struct record *record)
{
	const size_t *offsets = ftrace->offsets[event];
	const uint8_t *data = record->raw.data;

	if (event == LIFE_BIRTH) {
		pid_t born = (pid_t)read_u32(data + offsets[FIELD_SUBJECT]);
		bool is_thread = read_u64(data + offsets[FIELD_FLAGS]) & CLONE_THREAD;

		record->kind = RECORD_BIRTH;
		record->birth = (struct birth){ is_thread ? record->pid : born, born };
		set_process(ftrace, born, record->birth.pid);
	} else if (event == LIFE_END) {
		record->kind = RECORD_END;
		map_take(&ftrace->processes, record->tid);
	} else if (event == LIFE_RENAME) {
		record->kind = RECORD_RENAME;
		record->rename = (struct rename){
			offsets[FIELD_SUBJECT] ? (pid_t)read_u32(data + offsets[FIELD_SUBJECT]) : 0,
			comm_of((const char *)data + offsets[FIELD_COMM], sizeof(struct comm)),
		};
	} else {
		/* Whichever thread called exec now has the id of the process. */
		record->kind = RECORD_EXEC;
		record->rename.tid = 0;
		map_take(&ftrace->processes, read_u32(data + offsets[FIELD_SUBJECT]));
		set_process(ftrace, record->tid, record->pid);
	}
}

/* Sets the record's process, and returns whether that is traced. */
static bool is_followed(struct ftrace *ftrace, struct record *record)
{
	record->pid = process_of(ftrace, record->tid);
	return ftrace->ring.options.follows_children || map_get(&ftrace->roots, record->pid);
}

static bool ftrace_decode(struct ring *ring, struct record *record)
{
	struct ftrace *ftrace = (struct ftrace *)ring;

	if (!has_field(ftrace, record, LIFE_END, FIELD_THREAD))
		return false;
	record->tid = (pid_t)read_u32(record->raw.data + ftrace->offsets[LIFE_END][FIELD_THREAD]);
	if (probes_decode(ring->options.probes, record))
		return is_followed(ftrace, record);

	enum life_event event = life_event_of(ftrace, record);
	/* The scheduler's events also pass the filter in the thread that wakes one of ours. */
	bool is_tracepoint = tracepoints_have(ring->options.tracepoints, record->raw.data) &&
			     map_get(&ftrace->processes, record->tid);

	if (event == LIFE_EVENTS)
		return is_tracepoint && is_followed(ftrace, record);

	bool is_kept = is_followed(ftrace, record);

	/*
	 * One that was asked for with --event is two records: the point, and then the thread's
	 * birth, exec or end.
	 */
	if (is_tracepoint && is_kept) {
		ring->sequel = *record;
		ring->has_sequel = true;
		record = &ring->sequel;
	}
	decode_life_event(ftrace, event, record);
	return is_kept;
}

/* The kernel's list is right even if births were lost, but keeps a thread until it is freed. */
static bool ftrace_has_threads(struct ring *ring)
{
	/* A second scan finds the child that the last thread started during the first. */
	for (int look = 0; look < 2; look++) {
		AUTO(map_free) struct map followed = { 0 };

		read_followed((struct ftrace *)ring, &followed);
		map_each(slot, &followed) {
			if (proc_is_alive((pid_t)slot->key))
				return true;
		}
	}
	return false;
}

static uint64_t ftrace_count_lost(struct ring *ring)
{
	uint64_t lost = 0;

	vector_each(cpu, &((struct ftrace *)ring)->cpus)
		lost += ftrace_cpu_count_lost(cpu);
	return lost;
}

static void ftrace_free(struct ring *ring)
{
	struct ftrace *ftrace = (struct ftrace *)ring;

	vector_each(cpu, &ftrace->cpus)
		ftrace_cpu_close(cpu);
	vector_free(&ftrace->cpus);
	map_free(&ftrace->processes);
	map_free(&ftrace->roots);
	vector_free(&ftrace->enabled);
	free(ftrace);
}

static const struct ring_ops ftrace_ops = {
	.follow = ftrace_follow,
	.enable = ftrace_enable,
	.disable = ftrace_disable,
	.start = ftrace_start,
	.suspend = ftrace_suspend,
	.resume = ftrace_resume,
	.stop = ftrace_stop,
	.note_cpu = ftrace_note_cpu,
	.decode = ftrace_decode,
	.has_threads = ftrace_has_threads,
	.count_lost = ftrace_count_lost,
	.free = ftrace_free,
};

/* An instance inherits the options of the top level, which are anybody's to change. */
static bool configure(struct ftrace *ftrace, struct error *err)
{
	static const char *const settings[][2] = {
		{ "tracing_on", "0" },
		{ "buffer_percent", "25" },
		{ "options/event-fork", "1" },
		{ "options/overwrite", "1" },
		{ "options/stacktrace", "0" },
		{ "options/userstacktrace", "0" },
		{ "trace_options", "norecord-cmd" },
	};
	size_t kilobytes = ftrace->ring.options.buffer_size / 1024;
	AUTO(free) char *size = string_format("%zu", kilobytes);

	AUTO(free) char *clocks = tracefs_io_read("instances/%s/trace_clock", ftrace->instance);

	/* The janitor has usually done it. */
	if (!strstr(clocks ?: "", "[mono]") && !set(ftrace, "trace_clock", "mono", err))
		return false;
	/* Before it is turned off, or the resizing would wait for a grace period. */
	if (!set(ftrace, "buffer_size_kb", size, err))
		return fail(err, "cannot get a buffer of %zuK for each CPU (try a smaller -b)",
			    kilobytes);
	for (size_t i = 0; i < COUNT_OF(settings); i++) {
		if (!set(ftrace, settings[i][0], settings[i][1], err))
			return false;
	}
	for (int i = 0; i < LIFE_EVENTS; i++) {
		if (uses(ftrace, i) &&
		    !event_format_read(life_events[i].system, life_events[i].event,
				       &ftrace->types[i], life_events[i].fields, ftrace->offsets[i],
				       life_events[i].field_count, err))
			return false;
	}
	return true;
}

bool ftrace_open(struct ring_options options, struct ring **out, struct error *err)
{
	const char *instance = options.probes->instance->name;
	AUTO(closedir) DIR *dir = tracefs_io_list("instances/%s/per_cpu", instance);
	size_t cpu_count = 0;

	for (const char *name; (name = directory_next(dir));)
		cpu_count = MAX(cpu_count, strtoul(name + strlen("cpu"), NULL, 10) + 1);
	if (!cpu_count)
		return fail_errno(err, "cannot list the buffers of %s", instance);

	struct ftrace *ftrace = NEW(struct ftrace);
	AUTO(ring_close) struct ring *ring = &ftrace->ring;

	ftrace->instance = instance;
	if (!ring_init(ring, &ftrace_ops, options, cpu_count, ftrace_read, err) ||
	    !configure(ftrace, err))
		return false;
	for (size_t i = 0; i < cpu_count; i++) {
		vector_push(&ftrace->cpus, { .instance = instance, .number = (int)i, .fd = -1 });
		if (!add_cpu(ftrace, vector_last(&ftrace->cpus), err))
			return false;
	}
	*out = TAKE(ring);
	return true;
}
