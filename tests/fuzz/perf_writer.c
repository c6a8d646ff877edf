// SPDX-License-Identifier: GPL-2.0-or-later
/* lib/engine/uprobe/perf.c opens events as it reads, so this ring has only what is below that. */
#include <sanitizer/asan_interface.h>

#include "arch/sample.h"
#include "engine/uprobe/perf_records.h"
#include "rings.h"

enum {
	BUFFER_SIZE = 8192,
	STACK_WORDS = 8
};

enum stream_id {
	ID_PLAIN = 1,
	ID_STACKS,
	ID_TIMER,
	ID_DUPLICATE
};

struct memory_ring {
	struct ring ring;
	struct streams streams;
	struct perf_storage storage;
	struct perf_event_mmap_page control;
};

static bool read_record(void *context, size_t source, struct record *out)
{
	struct memory_ring *memory = context;

	return perf_records_peek(&memory->streams, &memory->streams.cpus.items[source],
				 &memory->ring, out);
}

static bool decode(struct ring *ring, struct record *record)
{
	struct memory_ring *memory = (struct memory_ring *)ring;

	return perf_records_finish(&memory->streams, ring->options.probes, &memory->storage,
				   record);
}

static void free_ring(struct ring *ring)
{
	struct streams *streams = &((struct memory_ring *)ring)->streams;

	streams->cpus.items->control = NULL;
	free(streams->cpus.items->data);
	streams_free(streams);
	free(ring);
}

static void add_descriptor(struct streams *streams, enum stream_id id, struct stream *stream)
{
	struct descriptor *descriptor = NEW(struct descriptor);

	*descriptor = (struct descriptor){ -1, RIG_TID, streams->cpus.items, stream, .id = id };
	vector_push(&streams->descriptors, descriptor);
	map_put(&streams->by_id, id, descriptor);
}

static struct stream *add_stream(struct streams *streams, enum stream_kind kind, uint64_t parts)
{
	return streams_add(streams, kind, (struct perf_event_attr){ .sample_type = parts }, NULL);
}

static struct ring *open_ring(struct rig *rig)
{
	static const struct ring_ops ops = { .decode = decode, .free = free_ring };
	struct memory_ring *memory = NEW(struct memory_ring);
	struct streams *streams = &memory->streams;
	struct error err;

	REQUIRE(ring_init(&memory->ring, &ops, (struct ring_options){ .probes = &rig->probes }, 1,
			  read_record, &err));
	vector_push(&streams->cpus, { .fd = -1,
				      .control = &memory->control,
				      .data = memory_zeroed(BUFFER_SIZE),
				      .size = BUFFER_SIZE,
				      .scratch = memory_zeroed(BUFFER_SIZE) });
	streams->has_duplicates = true;
	add_descriptor(streams, ID_PLAIN, add_stream(streams, STREAM_PROBE, PERF_SAMPLE_RAW));
	add_descriptor(streams, ID_DUPLICATE, streams->all.items[0]);
	add_descriptor(streams, ID_STACKS,
		       add_stream(streams, STREAM_PROBE, PERF_SAMPLE_RAW | PERF_SAMPLE_STACK_USER));
	add_descriptor(streams, ID_TIMER,
		       add_stream(streams, STREAM_TIMER, PERF_SAMPLE_STACK_USER));
	return &memory->ring;
}

static void add_word(struct buffer *out, uint64_t word)
{
	buffer_add(out, &word, sizeof(word));
}

static void add_pair(struct buffer *out, uint32_t first, uint32_t second)
{
	add_word(out, first | (uint64_t)second << 32);
}

static void add_words(struct buffer *out, int count, const struct rig *rig, struct input *input)
{
	while (count--)
		add_word(out, rig_word(rig, input));
}

static void add_sample(struct buffer *out, const struct rig *rig, const struct deed *deed,
		       struct input *input)
{
	AUTO(buffer_free) struct buffer raw = { 0 };
	uint32_t probe = deed->detail % rig->probes.by_id.count;
	enum stream_id id = ID_TIMER;

	if (deed->kind == DEED_HIT)
		id = rig_write_hit(rig, probe, deed->tid, input, &raw)->group.shape.has_stack
			     ? ID_STACKS
			     : ID_PLAIN;
	add_word(out, id);
	add_pair(out, deed->pid, deed->tid);
	add_word(out, deed->time_ns);
	if (raw.length) {
		buffer_add(out, &(uint32_t){ raw.length }, sizeof(uint32_t));
		buffer_add(out, raw.bytes, raw.length);
	}
	if (id == ID_PLAIN)
		return;
	add_word(out, PERF_SAMPLE_REGS_ABI_64);
	add_words(out, __builtin_popcountll(arch_sample_mask), rig, input);
	add_word(out, STACK_WORDS * sizeof(uint64_t));
	add_words(out, STACK_WORDS, rig, input);
	add_word(out, STACK_WORDS * sizeof(uint64_t));
}

static void add_notice(struct buffer *out, const struct rig *rig, const struct deed *deed,
		       struct input *input)
{
	add_pair(out, RIG_TID + (deed->detail & 2), deed->pid);
	if (deed->kind == DEED_LOSS) {
		add_word(out, deed->detail);
	} else if (deed->kind == DEED_MAP) {
		add_words(out, 7, rig, input);
		buffer_add(out, "/lib/so", sizeof("/lib/so"));
	} else {
		add_pair(out, RIG_TID + (deed->detail & 3), deed->tid);
	}
	add_pair(out, deed->pid, deed->tid);
	add_word(out, deed->time_ns);
	add_word(out, ID_PLAIN);
}

/* All but the record is poisoned, so that to read past it is an error. */
static void publish(struct perf_cpu *cpu, const struct buffer *record)
{
	ASAN_POISON_MEMORY_REGION(cpu->data, cpu->size);
	for (size_t i = 0; i < record->length; i += sizeof(uint64_t)) {
		uint8_t *word = cpu->data + (cpu->control->data_head + i) % cpu->size;

		ASAN_UNPOISON_MEMORY_REGION(word, sizeof(uint64_t));
		memcpy(word, record->bytes + i, sizeof(uint64_t));
	}
	cpu->control->data_head += record->length;
}

static void write_record(struct ring *ring, const struct rig *rig, const struct deed *deed,
			 struct input *input)
{
	static const uint32_t types[DEED_KINDS] = {
		[DEED_HIT] = PERF_RECORD_SAMPLE,    [DEED_BIRTH] = PERF_RECORD_FORK,
		[DEED_END] = PERF_RECORD_EXIT,	    [DEED_EXEC] = PERF_RECORD_COMM,
		[DEED_LOSS] = PERF_RECORD_LOST,	    [DEED_MAP] = PERF_RECORD_MMAP2,
		[DEED_SAMPLE] = PERF_RECORD_SAMPLE,
	};
	struct perf_event_header header = { types[deed->kind], PERF_RECORD_MISC_COMM_EXEC, 0 };
	AUTO(buffer_free) struct buffer record = { 0 };

	buffer_add(&record, &header, sizeof(header));
	(header.type == PERF_RECORD_SAMPLE ? add_sample : add_notice)(&record, rig, deed, input);
	deed_damage(deed, &record, sizeof(header), input);
	record.length &= -sizeof(uint64_t);
	((struct perf_event_header *)record.bytes)->size = record.length;
	publish(((struct memory_ring *)ring)->streams.cpus.items, &record);
}

const struct ring_writer perf_writer = { open_ring, write_record };
