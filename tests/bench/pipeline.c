// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: pipeline merge|all RINGS CALLS --dry-run -o FILE [OPTION]... -x PROGRAM FUNCTION
 *
 * Times the merge, or the merge, the pairing and the format, without a kernel. The function is
 * planned as utrace plans it, and each ring has one thread's calls of it. Prints how many events
 * came through, and the nanoseconds of CPU time that they took.
 */
#include <err.h>
#include <stdio.h>

#include "../../cmd/engine_choice.h"
#include "../../cmd/options.h"
#include "base/clock.h"
#include "engine/merge.h"
#include "engine/uprobe/layout.h"
#include "session/pipeline.h"
#include "session/startup.h"

enum {
	VARIANTS = 1024, /* calls with different values */
	RECORDS_PER_REFILL = 16384,
	FIRST_TID = 4711,
};

#define STACK_POSITION 0x7ffd5c1e3a48
#define CALLER 0x55a1b67d8194

/* The records of one site. */
struct hits {
	const struct site *site;
	size_t size;
	uint8_t *data;
	uint16_t *offsets;
};

struct source {
	uint64_t count;
	uint64_t time_ns;
};

struct rings {
	struct hits hits[2]; /* the entry and the return */
	struct source *sources;
	uint64_t records_each;
	uint64_t random;
};

static void put_word(uint8_t *record, const uint16_t *offsets, int slot, uint64_t word)
{
	if (slot != NO_FETCH)
		memcpy(record + offsets[slot], &word, sizeof(word));
}

static struct hits make_hits(const struct site *site, struct shape shape,
			     const struct action *action)
{
	size_t size = layout_record_size(shape, 0);
	uint16_t *offsets = layout_place_slots(site, shape, 0);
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

static void find_hits(struct rings *rings, const site_vector *sites)
{
	AUTO(layout_free) group_vector groups = { 0 };

	layout_group(sites->items, sites->count, &groups);
	vector_each(group, &groups) {
		vector_each(site, &group->sites) {
			const struct action *action = (*site)->actions.items;
			struct hits *hits = &rings->hits[action->kind == ACTION_RETURN];

			if (!hits->site &&
			    (action->kind == ACTION_ENTER || action->kind == ACTION_RETURN))
				*hits = make_hits(*site, group->shape, action);
		}
	}
	if (!rings->hits[0].site || !rings->hits[1].site)
		errx(1, "the function needs one probe for its entry and another for its return");
}

/* The gaps are irregular, or the processor would learn the order of the rings. */
static bool read_ring(void *context, size_t index, struct record *out)
{
	struct rings *rings = context;
	struct source *source = &rings->sources[index];
	const struct hits *hits = &rings->hits[source->count % 2];

	if (source->count == rings->records_each)
		return false;
	rings->random = rings->random * 6364136223846793005 + 1442695040888963407;
	source->time_ns += 1000 + (rings->random >> 54);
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

static void measure(struct pipeline *pipeline, bool is_merge_only, size_t ring_count,
		    uint64_t calls)
{
	struct rings rings = {
		.sources = memory_zeroed(ring_count * sizeof(struct source)),
		.records_each = 2 * (calls / ring_count),
	};
	struct merge merge;

	find_hits(&rings, &pipeline->plan->sites);
	merge_init(&merge, ring_count, read_ring, &rings);

	uint64_t start_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
	uint64_t events = is_merge_only ? run_merge(&merge) : run_all(&merge, pipeline);

	printf("%ju %ju\n", (uintmax_t)events,
	       (uintmax_t)(clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns));
	merge_free(&merge);
	free(rings.sources);
	for (size_t i = 0; i < COUNT_OF(rings.hits); i++) {
		free(rings.hits[i].data);
		free(rings.hits[i].offsets);
	}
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
		     "expected merge or all, a number of rings and of calls, and utrace's arguments");
	if (!options_parse(argc - 3, argv + 3, &config, &error) ||
	    !engine_choice_resolve(&config, &error))
		errx(2, "%s", error.text);
	if (config.mode != MODE_DRY_RUN)
		errx(2, "expected --dry-run");
	search_init(&search, startup_search_options(&config), &reporter);
	pipeline_init(&pipeline, &arming.plan, &target, &search.files, true);
	if (!target_init(&target, &error) ||
	    !arming_init(&arming, &config, &target, &search, &error) ||
	    !startup_search(&startup, &error) || !startup_plan(&startup, NULL, &error) ||
	    !output_open(&pipeline.output, config.output_path, &error) ||
	    !output_begin(&pipeline.output, &error))
		errx(1, "%s", error.text);
	pipeline_begin(&pipeline, &config.view, 0, 0);
	measure(&pipeline, strcmp(argv[1], "merge") == 0, ring_count, strtoull(argv[3], NULL, 10));
	target_free(&target);
	pipeline_free(&pipeline);
	arming_free(&arming);
	search_free(&search);
	return 0;
}
