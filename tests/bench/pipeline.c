// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: pipeline merge|all|lanes RINGS CALLS --dry-run -o FILE [OPTION]... -x PROGRAM FUNCTION
 *
 * Times the merge, or the merge, the pairing and the format, without a kernel. The function is
 * planned as utrace plans it, and each ring has one thread's calls of it. Prints how many events
 * came through, and the nanoseconds of CPU time that they took.
 *
 * `lanes` needs -j, and times the jump engine's reader: RINGS threads' records are put into the
 * lanes of a real ring, which is not timed, and are copied, checked, merged, paired and formatted.
 */
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>

#include "../../cmd/engine_choice.h"
#include "../../cmd/options.h"
#include "base/clock.h"
#include "base/text.h"
#include "engine/jump/ring_set.h"
#include "engine/merge.h"
#include "engine/uprobe/layout.h"
#include "session/pipeline.h"
#include "session/startup.h"

enum {
	VARIANTS = 1024, /* calls with different values */
	RECORDS_PER_REFILL = 16384,
	FIRST_TID = 4711,
	SETTLING_US = 60,
};

#define STACK_POSITION 0x7ffd5c1e3a48
#define CALLER 0x55a1b67d8194

/* The records of one site. */
struct hits {
	const struct site *site;
	size_t size;
	uint8_t *data;
	const uint16_t *offsets;
};

struct source {
	uint64_t count;
	uint64_t time_ns;
};

struct rings {
	struct hits hits[2]; /* the entry and the return */
	struct source *sources;
	size_t count;
	uint64_t records_each;
	uint64_t random;
	struct arena arena;
};

struct result {
	uint64_t events;
	uint64_t cpu_ns;
};

static const enum action_kind kinds[] = { ACTION_ENTER, ACTION_RETURN };

static void put_word(uint8_t *record, const uint16_t *offsets, int slot, uint64_t word)
{
	if (slot != NO_FETCH)
		memcpy(record + offsets[slot], &word, sizeof(word));
}

static struct hits make_hits(const struct site *site, size_t size, const uint16_t *offsets)
{
	const struct action *action = site->actions.items;
	uint8_t *data = memory_zeroed(VARIANTS * size);

	for (size_t i = 0; i < VARIANTS; i++) {
		uint8_t *record = data + i * size;

		for (size_t slot = 0; slot < site->fetches.count; slot++)
			put_word(record, offsets, (int)slot, i * 977 + slot);
		put_word(record, offsets, action->stack_fetch,
			 STACK_POSITION - action->stack_delta);
		put_word(record, offsets, action->caller_fetch, CALLER);
	}
	return (struct hits){ site, size, data, offsets };
}

static const struct site *find_site(const site_vector *sites, enum action_kind kind)
{
	vector_each(site, sites) {
		if ((*site)->actions.items->kind == kind)
			return *site;
	}
	errx(1, "the function needs one probe for its entry and another for its return");
}

static struct hits make_uprobe_hits(const struct site *site, struct arena *arena)
{
	AUTO(layout_free) group_vector groups = { 0 };

	layout_group(&site, 1, &groups);

	struct shape shape = groups.items->shape;
	AUTO(free) uint16_t *offsets = layout_place_slots(site, shape, 0);
	size_t size = site->fetches.count * sizeof(*offsets);

	return make_hits(site, layout_record_size(shape, 0),
			 memcpy(arena_alloc(arena, size), offsets, size));
}

static struct hits make_jump_hits(const struct site *site, struct ring_set *set,
				  struct arena *arena)
{
	struct hit_format format = descriptor_format(site, arena);

	while (set->formats.count <= site->index)
		vector_push(&set->formats, { 0 });
	set->formats.items[site->index] = format;
	return make_hits(site, (size_t)(format.words - HEAD_WORDS) * WORD, format.offsets);
}

static uint64_t next_random(struct rings *rings)
{
	return rings->random = rings->random * 6364136223846793005 + 1442695040888963407;
}

/* The gaps are irregular, or the processor would learn the order of the rings. */
static bool read_ring(void *context, size_t index, struct record *out)
{
	struct rings *rings = context;
	struct source *source = &rings->sources[index];
	const struct hits *hits = &rings->hits[source->count % 2];

	if (source->count == rings->records_each)
		return false;
	source->time_ns += 1000 + (next_random(rings) >> 54);
	*out = (struct record){
		.kind = RECORD_HIT,
		.pid = FIRST_TID,
		.tid = FIRST_TID + (pid_t)index,
		.time_ns = source->time_ns,
		.hit = { hits->site, 0, hits->data + source->count / 2 % VARIANTS * hits->size,
			 hits->offsets, NULL },
	};
	source->count++;
	return true;
}

static uint64_t run_merge(struct merge *merge)
{
	uint64_t count = 0, latest_ns = 0;

	merge_refill(merge);
	for (const struct record *record; (record = merge_next(merge, UINT64_MAX));) {
		if (record->time_ns < latest_ns)
			errx(1, "a record came out of order");
		latest_ns = record->time_ns;
		if (++count % RECORDS_PER_REFILL == 0)
			merge_refill(merge);
	}
	return count;
}

static uint64_t run_all(struct merge *merge, struct pipeline *pipeline)
{
	uint64_t count = 0;

	merge_refill(merge);
	for (const struct record *record; (record = merge_next(merge, UINT64_MAX));) {
		calls_add(pipeline->calls, record);
		if (output_is_full(&pipeline->output))
			output_flush(&pipeline->output);
		if (++count % RECORDS_PER_REFILL == 0) {
			calls_advance(pipeline->calls, 0);
			merge_refill(merge);
		}
	}
	calls_finish(pipeline->calls, 0);
	output_flush(&pipeline->output);
	return 2 * pipeline->tally.calls;
}

static struct result measure_merged(struct rings *rings, struct pipeline *pipeline,
				    bool is_merge_only)
{
	struct merge merge;

	for (size_t i = 0; i < COUNT_OF(rings->hits); i++)
		rings->hits[i] = make_uprobe_hits(find_site(&pipeline->plan->sites, kinds[i]),
						  &rings->arena);
	merge_init(&merge, rings->count, read_ring, rings);

	uint64_t start_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
	uint64_t events = is_merge_only ? run_merge(&merge) : run_all(&merge, pipeline);
	uint64_t cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns;

	merge_free(&merge);
	return (struct result){ events, cpu_ns };
}

static void open_ring(struct rings *rings, struct ring_set *set, const site_vector *sites)
{
	AUTO(close) int fd = memfd_create("ring", MFD_CLOEXEC);
	struct shared_ring *ring;
	struct error error;
	unsigned load;

	if (!ring_set_init(set, 0, &error))
		errx(1, "%s", error.text);
	if (ftruncate(fd, (off_t)shared_ring_size(set->shape)) != 0)
		err(1, "cannot make a ring");
	if (!ring_set_add(set, fd, &ring, &error))
		errx(1, "%s", error.text);
	ring->spaces++;
	for (size_t i = 0; i < COUNT_OF(rings->hits); i++)
		rings->hits[i] = make_jump_hits(find_site(sites, kinds[i]), set, &rings->arena);
	shared_ring_add_load(ring, (struct file_load){ rings->hits->site->binary, 0 }, &load);
	for (pid_t tid = FIRST_TID; tid < FIRST_TID + (pid_t)rings->count; tid++)
		shared_ring_add_writer(ring, tid, (struct ring_writer){ FIRST_TID, .tid = tid });
}

/* As the recorder would. */
static void write_record(struct rings *rings, const struct ring_set *set, size_t index)
{
	struct source *source = &rings->sources[index];
	const struct hits *hits = &rings->hits[source->count % 2];
	uint64_t tid = FIRST_TID + index, count = HEAD_WORDS + hits->size / WORD;
	struct lane_reader *reader = &set->rings.items[0]->lanes[tid % set->shape.lane_count];
	uint64_t head = reader->lane->head;
	uint64_t *words = (uint64_t *)(reader->bytes + (head & (reader->size - 1)));

	words[0] = record_tag(head) << TAG_SHIFT | count << SIZE_SHIFT | IS_FINISHED | tid;
	words[2] = set->clock.is_usable ? arch_read_ticks() : clock_now_ns() | TIME_IS_NS;
	memcpy(words + HEAD_WORDS, hits->data + source->count / 2 % VARIANTS * hits->size,
	       hits->size);
	words[1] = record_seal(words[0], hits->site->index, words, count);
	reader->lane->head += count * WORD;
	source->count++;
}

/* About as much as wakes the reader. The threads take turns at random. */
static uint64_t write_records(struct rings *rings, const struct ring_set *set, uint64_t most)
{
	size_t size = HEAD_WORDS * WORD + MAX(rings->hits[0].size, rings->hits[1].size);
	uint64_t count = MIN(most, set->shape.lane_size / 4 / size);

	for (uint64_t i = 0; i < count; i++) {
		size_t index = (next_random(rings) >> 32) % rings->count;

		while (rings->sources[index].count == rings->records_each)
			index = (index + 1) % rings->count;
		write_record(rings, set, index);
	}
	return count;
}

/* As a step of the session does. */
static uint64_t read_records(struct ring_set *set, struct pipeline *pipeline)
{
	uint64_t until_ns = ring_set_refill(set), count = 0;

	for (struct record *record; (record = ring_set_next(set, until_ns)); count++) {
		if (record->kind != RECORD_HIT)
			errx(1, "a record was lost");
		pipeline_add(pipeline, record);
		if (output_is_full(&pipeline->output))
			output_flush(&pipeline->output);
	}
	pipeline_advance(pipeline, until_ns);
	ring_set_caught_up(set, until_ns);
	output_flush(&pipeline->output);
	return count;
}

static struct result measure_lanes(struct rings *rings, struct pipeline *pipeline)
{
	uint64_t total = rings->records_each * rings->count, written = 0, writing_ns = 0;
	struct ring_set set;

	open_ring(rings, &set, &pipeline->plan->sites);

	uint64_t start_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);

	for (uint64_t read = 0; read < total;) {
		writing_ns -= clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
		written += write_records(rings, &set, total - written);
		/* The latest records are left until none can come before them. */
		usleep(SETTLING_US);
		writing_ns += clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
		while (read < written)
			read += read_records(&set, pipeline);
	}
	pipeline_finish(pipeline, UINT64_MAX, 0);

	uint64_t cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns - writing_ns;

	ring_set_free(&set);
	return (struct result){ 2 * pipeline->tally.calls, cpu_ns };
}

static void measure(struct pipeline *pipeline, const char *stages, size_t ring_count,
		    uint64_t calls)
{
	struct rings rings = {
		.sources = memory_zeroed(ring_count * sizeof(struct source)),
		.count = ring_count,
		.records_each = 2 * (calls / ring_count),
	};
	struct result result =
		text_equal(stages, "lanes")
			? measure_lanes(&rings, pipeline)
			: measure_merged(&rings, pipeline, text_equal(stages, "merge"));

	printf("%ju %ju\n", (uintmax_t)result.events, (uintmax_t)result.cpu_ns);
	free(rings.sources);
	arena_free(&rings.arena);
	for (size_t i = 0; i < COUNT_OF(rings.hits); i++)
		free(rings.hits[i].data);
}

static void keep_to_one_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus) != 0)
		err(1, "cannot keep to one CPU");
}

static void say(struct reporter *reporter, enum report_level level, const char *text)
{
	(void)reporter;
	if (level == REPORT_WARNING)
		warnx("%s", text);
}

static bool carry_on(struct reporter *reporter, const char *task, size_t done, size_t total)
{
	(void)reporter;
	(void)task;
	(void)done;
	(void)total;
	return true;
}

int main(int argc, char **argv)
{
	AUTO(options_free) struct config config = { 0 };
	size_t ring_count = argc > 4 ? strtoul(argv[2], NULL, 10) : 0;
	struct reporter reporter = { .message = say, .progress = carry_on };
	struct target target;
	struct search search;
	struct arming arming;
	struct startup startup = { &config, &target, &search, .arming = &arming };
	struct pipeline pipeline;
	struct error error;

	if (!ring_count)
		errx(2,
		     "expected the stages, a number of rings and of calls, and utrace's arguments");
	if (!options_parse(argc - 3, argv + 3, &config, &error) ||
	    !engine_choice_resolve(&config, &error))
		errx(2, "%s", error.text);
	if (config.mode != MODE_DRY_RUN)
		errx(2, "expected --dry-run");
	if (text_equal(argv[1], "lanes") && config.engine != ENGINE_JUMP)
		errx(2, "expected -j");
	search_init(&search, startup_search_options(&config), &reporter);
	pipeline_init(&pipeline, &arming.plan, &target, &search.files, true);
	if (!target_init(&target, &error) ||
	    !arming_init(&arming, &config, &target, &search, &error) ||
	    !startup_search(&startup, &error) || !startup_plan(&startup, NULL, &error) ||
	    !output_open(&pipeline.output, config.output_path, &error) ||
	    !output_begin(&pipeline.output, &error))
		errx(1, "%s", error.text);
	keep_to_one_cpu();
	plan_seal(&arming.plan, &arming.plan.sites);
	pipeline_begin(&pipeline, &config.view, 0, 0);
	measure(&pipeline, argv[1], ring_count, strtoull(argv[3], NULL, 10));
	target_free(&target);
	pipeline_free(&pipeline);
	arming_free(&arming);
	search_free(&search);
	return 0;
}
