// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/perf_records.h"

#include <sys/param.h>

#include "arch/sample.h"

/* The layouts that perf_base_attr asks for. */
struct sample_start {
	struct perf_event_header header;
	uint64_t id;
	uint32_t pid, tid;
	uint64_t time_ns;
};

struct trailer {
	uint32_t pid, tid;
	uint64_t time_ns;
	uint64_t id;
};

struct task_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
};

struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char name[];
};

struct map_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, size, file_offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
};

struct lost_record {
	struct perf_event_header header;
	uint64_t id, count;
};

/* The part of a record that is still to be read. */
struct cursor {
	const uint8_t *at;
	size_t left;
};

/* NULL if there are not so many bytes. */
static const void *take(struct cursor *cursor, uint64_t size)
{
	if (size > cursor->left)
		return NULL;
	cursor->left -= size;
	cursor->at += size;
	return cursor->at - size;
}

static size_t least_size(uint32_t type)
{
	switch (type) {
	case PERF_RECORD_SAMPLE:
		return sizeof(struct sample_start);
	case PERF_RECORD_FORK:
		return sizeof(struct task_record) + sizeof(struct trailer);
	case PERF_RECORD_COMM:
		return sizeof(struct comm_record) + sizeof(struct trailer);
	case PERF_RECORD_MMAP2:
		return sizeof(struct map_record) + sizeof(struct trailer);
	case PERF_RECORD_LOST:
		return sizeof(struct lost_record);
	default:
		return sizeof(struct perf_event_header) + sizeof(struct trailer);
	}
}

/* Passes over any record that is too short for its type. */
static const struct perf_event_header *read_whole(struct perf_cpu *cpu)
{
	const struct perf_event_header *header;

	while ((header = perf_cpu_read(cpu)) && header->size < least_size(header->type))
		;
	return header;
}

static const struct trailer *trailer_of(const struct perf_event_header *header)
{
	return (const struct trailer *)((const uint8_t *)header + header->size) - 1;
}

static bool open_gap(struct perf_cpu *cpu, uint64_t total, struct record *out)
{
	if (total <= cpu->lost_shown)
		return false;
	*out = (struct record){ .kind = RECORD_LOST,
				.time_ns = cpu->last_ns,
				.lost = total - cpu->lost_shown };
	cpu->lost_shown = total;
	cpu->is_in_gap = true;
	return true;
}

static uint64_t time_of(const struct perf_event_header *header)
{
	return header->type == PERF_RECORD_SAMPLE ? ((const struct sample_start *)header)->time_ns
						  : trailer_of(header)->time_ns;
}

/* Whatever ran on a CPU before it had its events went unrecorded, and uncounted. */
static bool open_first_gap(struct perf_cpu *cpu, struct record *out)
{
	*out = (struct record){ .kind = RECORD_LOST,
				.time_ns = cpu->last_ns,
				.lost = LOST_UNKNOWN };
	cpu->is_new = false;
	cpu->is_in_gap = true;
	return true;
}

/*
 * The kernel notes a loss only when it next has something to write on that CPU, which may be
 * never. So a buffer that was full has its counters read as soon as it is empty.
 */
bool perf_records_peek(const struct streams *streams, struct perf_cpu *cpu, const struct ring *ring,
		       struct record *out)
{
	if (!cpu->control)
		return false;
	if (cpu->is_new)
		return open_first_gap(cpu, out);

	const struct perf_event_header *header = TAKE(cpu->held) ?: read_whole(cpu);

	for (; header && header->type == PERF_RECORD_LOST; header = read_whole(cpu)) {
		cpu->lost_noted += ((const struct lost_record *)header)->count;
		if (!cpu->is_in_gap && open_gap(cpu, cpu->lost_noted, out))
			return true;
	}
	if (cpu->is_in_gap) {
		cpu->is_in_gap = false;
		cpu->held = header;
		cpu->last_ns = header ? MAX(time_of(header), cpu->live_ns) : ring_now_ns(ring);
		*out = (struct record){ .kind = RECORD_RESUMED, .time_ns = cpu->last_ns };
		return true;
	}
	if (header) {
		cpu->last_ns = time_of(header);
		*out = (struct record){ .kind = RECORD_RAW,
					.time_ns = cpu->last_ns,
					.raw = { (const uint8_t *)header, header->size } };
		return true;
	}
	if (!cpu->was_full)
		return false;
	cpu->was_full = false;
	return open_gap(cpu, streams_count_lost(streams, cpu), out);
}

static uint64_t owner_key(pid_t tid, const struct perf_cpu *cpu)
{
	return (uint64_t)tid << 32 | (uint32_t)cpu->number;
}

/* Of two copies of an event on one thread and CPU, only the first to give a record is used. */
static bool is_duplicate(const struct streams *streams, const struct descriptor *descriptor,
			 pid_t tid)
{
	if (!streams->has_duplicates || descriptor->tid == EVERY_PROCESS)
		return false;

	struct map *owners = &descriptor->stream->owners;
	uint64_t key = owner_key(tid, descriptor->cpu);
	uint64_t owner = (uintptr_t)map_get(owners, key);

	if (owner == descriptor->id)
		return false;
	if (map_get(&streams->by_id, owner))
		return true;
	map_put(owners, key, (void *)descriptor->id);
	return false;
}

static void forget_owners(struct streams *streams, pid_t tid)
{
	vector_each(cpu, &streams->cpus) {
		if (!cpu->control)
			continue;
		vector_each(stream, &streams->all)
			map_take(&(*stream)->owners, owner_key(tid, cpu));
	}
}

static const struct sample *read_sample(struct cursor *rest, struct sample *sample)
{
	const uint8_t *abi = take(rest, sizeof(uint64_t));
	const uint8_t *words =
		take(rest, __builtin_popcountll(arch_sample_mask) * sizeof(uint64_t));
	const uint8_t *room = take(rest, sizeof(uint64_t));

	if (!abi || !words || !room || read_u64(abi) != PERF_SAMPLE_REGS_ABI_64)
		return NULL;
	arch_order_sample(words, sample->registers);
	sample->stack = take(rest, read_u64(room));

	const uint8_t *used = sample->stack ? take(rest, sizeof(uint64_t)) : NULL;

	sample->stack_size = used ? MIN(read_u64(used), read_u64(room)) : 0;
	return sample;
}

static bool finish_sample(struct streams *streams, struct probes *probes,
			  struct perf_storage *storage, struct record *record)
{
	static const struct function timer = { .name = "sample", .object = "[timer]" };
	static const struct point tick = { .kind = POINT_SAMPLE, .function = &timer };
	const struct sample_start *start = (const void *)record->raw.data;
	struct descriptor *descriptor = map_get(&streams->by_id, start->id);
	struct cursor rest = { (const uint8_t *)(start + 1), start->header.size - sizeof(*start) };

	record->pid = (pid_t)start->pid;
	record->tid = (pid_t)start->tid;
	if (!descriptor || start->time_ns < descriptor->cpu->live_ns ||
	    is_duplicate(streams, descriptor, record->tid))
		return false;

	const struct stream *stream = descriptor->stream;

	if (stream->attr.sample_type & PERF_SAMPLE_PERIOD)
		take(&rest, sizeof(uint64_t));
	if (stream->attr.sample_type & PERF_SAMPLE_RAW) {
		const uint8_t *size = take(&rest, sizeof(uint32_t));

		record->raw.size = size ? read_u32(size) : 0;
		if (!size || !(record->raw.data = take(&rest, record->raw.size)))
			return false;
	}
	if (stream->attr.sample_type & PERF_SAMPLE_STACK_USER)
		record->sample = read_sample(&rest, &storage->sample);
	if (stream->kind == STREAM_PROBE)
		return probes_decode(probes, record);
	if (stream->kind == STREAM_TRACEPOINT)
		return true;
	record->kind = RECORD_POINT;
	record->point = &tick;
	return record->sample;
}

bool perf_records_finish(struct streams *streams, struct probes *probes,
			 struct perf_storage *storage, struct record *record)
{
	const struct perf_event_header *header = (const void *)record->raw.data;
	const struct task_record *task = (const void *)header;
	const struct comm_record *comm = (const void *)header;
	const struct map_record *map = (const void *)header;

	if (header->type == PERF_RECORD_SAMPLE)
		return finish_sample(streams, probes, storage, record);
	record->pid = (pid_t)trailer_of(header)->pid;
	record->tid = (pid_t)trailer_of(header)->tid;
	switch (header->type) {
	case PERF_RECORD_FORK:
		record->kind = RECORD_BIRTH;
		record->birth = (struct birth){ (pid_t)task->pid, (pid_t)task->tid };
		return true;
	case PERF_RECORD_EXIT:
		record->kind = RECORD_END;
		if (streams->has_duplicates)
			forget_owners(streams, record->tid);
		return true;
	case PERF_RECORD_COMM:
		record->kind =
			header->misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_RENAME;
		record->rename =
			(struct rename){ (pid_t)comm->tid,
					 comm_of(comm->name,
						 header->size - least_size(header->type)) };
		return true;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		record->kind = RECORD_SWITCH;
		record->is_switch_out = header->misc & PERF_RECORD_MISC_SWITCH_OUT;
		return true;
	case PERF_RECORD_MMAP2:
		storage->mapping =
			(struct mapping){ map->start, map->start + map->size, map->file_offset,
					  map->inode, (char *)map->path,      .is_code = true };
		record->kind = RECORD_MAP;
		record->mapping = &storage->mapping;
		return memchr(map->path, '\0', header->size - sizeof(*map));
	default:
		return false;
	}
}
