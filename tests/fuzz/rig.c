// SPDX-License-Identifier: GPL-2.0-or-later
#include "rig.h"

#include "engine/uprobe/uprobe_capabilities.h"
#include "match/listing.h"
#include "match/suggest.h"
#include "tracefs.h"
#include "unwind/unwind.h"

#define STACK_BOTTOM ((uint64_t)0x7ffc00000000)

enum {
	MOST_FUNCTIONS = 200,
	LARGEST_FIELDS = 3072 /* the kernel's limit */
};

void rig_select(struct rig *rig, const char *text)
{
	AUTO(patterns_free) pattern_vector patterns = { 0 };
	AUTO(buffer_free) struct buffer advice = { 0 };
	struct suggestions suggestions = { 0 };
	size_t before = rig->matches.count;
	struct error err;

	if (!patterns_add(&patterns, text, &err))
		return;
	select_matches(rig->binary, patterns.items, &rig->matches);
	select_imports(rig->binary, patterns.items, &rig->matches);
	if (rig->matches.count == before) {
		symbols_explain_missing(rig->binary, &advice);
		suggest_from(&suggestions, rig->binary, patterns.items);
		suggest_describe(&suggestions, &advice);
	}
	select_merge(&rig->matches);
}

void rig_select_own(struct rig *rig)
{
	rig_select(rig, rig->binary->is_go ? "main.*" : "*");
	rig_select(rig, "usdt:*");
}

void rig_list(const struct rig *rig)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	struct error err;

	for (enum listing_kind kind = 0; kind < LISTING_KINDS; kind++)
		listing_add(&out, kind, &rig->matches,
			    &(struct request){ .limits = &uprobe_capabilities.fetches }, &err);
	screen_check_text(&out);
}

bool rig_plan_sites(struct rig *rig, const struct capabilities *capabilities, unsigned choices)
{
	struct plan_options options = {
		.capabilities = capabilities,
		.wants_returns = !(choices & 1),
		.wants_stacks = choices & 2,
		.returns = (choices >> 2 & 3) % 3,
		.max_functions = MOST_FUNCTIONS,
		.values = &rig->values,
	};
	const site_vector *sites = &rig->plan.sites;
	struct error err;

	rig->values.string_limit = choices & 16 ? 2048 : 16;
	if (!plan_init(&rig->plan, options, &fuzz_reporter, &err))
		return false;
	plan_survey(&rig->plan, &rig->matches);
	if (!plan_add(&rig->plan, &rig->matches, &err) || !plan_check(&rig->plan, &err))
		return false;
	vector_each(site, sites)
		REQUIRE(binary_is_code(rig->binary, (*site)->vaddr));
	return true;
}

void rig_plan(struct rig *rig, unsigned choices)
{
	static const struct instance instance = { .name = "fuzz" };
	const site_vector *sites = &rig->plan.sites;
	struct error err;

	rig->probes = (struct probes){ .instance = &instance, .reporter = &fuzz_reporter };
	if (!rig_plan_sites(rig, &uprobe_capabilities, choices))
		return;
	REQUIRE(probes_define(&rig->probes, sites->items, sites->count, &err));
	vector_each(event, &rig->probes.events) {
		REQUIRE((*event)->record_size - (*event)->id_offset <= LARGEST_FIELDS);
		(*event)->live_ns = 1;
	}
}

static bool is_mapped(__attribute__((unused)) pid_t pid, uint64_t address)
{
	return address >= RIG_BIAS;
}

void rig_begin(struct rig *rig, struct input *input)
{
	struct calls_options options = {
		.wants_exits = rig->plan.options.wants_returns,
		.is_mapped = is_mapped,
		.reporter = &fuzz_reporter,
		.scopes = &rig->screen.options.within,
	};

	rig->view = screen_open(&rig->screen, input);
	rig->calls = calls_new(options, rig->view);
	sink_emit(rig->view, &(struct event){ .type = EVENT_START });
}

static struct binary *locate(void *binary, uint64_t address, uint64_t *bias)
{
	*bias = RIG_BIAS;
	return binary_is_code(binary, address - RIG_BIAS) ? binary : NULL;
}

static struct backtrace unwind_sample(struct unwinder *unwinder, const struct sample *sample)
{
	struct unwind_sample top = {
		.pc = sample->registers[stack_facts.register_count - 1],
		.known = REGISTER_BIT(stack_facts.register_count) - 1,
		.stack = sample->stack,
		.stack_size = sample->stack_size,
	};

	memcpy(top.registers, sample->registers, sizeof(top.registers));
	return unwind(unwinder, &top);
}

void rig_deliver(struct rig *rig, struct record *record)
{
	struct unwinder unwinder = { .locate = locate, .context = rig->binary };
	struct record complete = *record;
	struct backtrace stack;

	if (record->sample) {
		stack = unwind_sample(&unwinder, record->sample);
		complete.stack = &stack;
	}
	if (record->kind == RECORD_MAP)
		REQUIRE(strlen(record->mapping->path) <= UINT16_MAX);
	calls_add(rig->calls, &complete);
	calls_advance(rig->calls, record->time_ns);
	unwinder_free(&unwinder);
}

void rig_end(struct rig *rig)
{
	calls_finish(rig->calls, 0);
	calls_free(rig->calls);
	sink_free(rig->view);
	screen_close(&rig->screen);
}

/* Calls pair up only if their words agree, which nine random bytes would seldom do. */
uint64_t rig_word(const struct rig *rig, struct input *input)
{
	const site_vector *sites = &rig->plan.sites;
	unsigned byte = input_byte(input), low = byte & 0x3f;

	if (byte < 0x40)
		return STACK_BOTTOM + 8 * low;
	if (byte < 0x80)
		return low;
	if (byte < 0xc0 && sites->count)
		return RIG_BIAS + sites->items[low % sites->count]->vaddr;
	if (byte < 0xf0)
		return STACK_BOTTOM - ((uint64_t)1 << low);
	return input_number(input, sizeof(uint64_t));
}

const struct probe_event *rig_write_hit(const struct rig *rig, uint32_t id, pid_t tid,
					struct input *input, struct buffer *out)
{
	struct probe_event *const *event = rig->probes.events.items;
	size_t first = out->length;

	for (size_t ids = 0; (ids += (*event)->group.sites.count) <= id;)
		event++;

	struct raw_start start = { (*event)->type, .tid = tid, .id = id,
				   .address = RIG_BIAS + rig->probes.by_id.items[id].site->vaddr };

	buffer_add(out, &start, sizeof(start));
	while (out->length - first < (*event)->record_size)
		buffer_add(out, &(uint64_t){ rig_word(rig, input) }, sizeof(uint64_t));
	return *event;
}

void rig_hit_all(struct rig *rig, struct input input)
{
	rig_begin(rig, &input);
	for (uint32_t id = 0; id < rig->probes.by_id.count; id++) {
		AUTO(buffer_free) struct buffer raw = { 0 };
		struct input words = input;
		struct record record = { .pid = RIG_TID, .tid = RIG_TID, .time_ns = id + 1 };
		uint64_t stack[8];
		struct sample sample = { .stack = (uint8_t *)stack, .stack_size = sizeof(stack) };

		rig_write_hit(rig, id, RIG_TID, &words, &raw);
		record.raw = (struct raw_record){ (uint8_t *)raw.bytes, raw.length };
		REQUIRE(probes_decode(&rig->probes, &record));
		for (size_t i = 0; i < COUNT_OF(stack); i++)
			stack[i] = RIG_BIAS + record.hit.site->vaddr + i;
		for (int i = 0; i < stack_facts.register_count; i++)
			sample.registers[i] = STACK_BOTTOM;
		sample.registers[stack_facts.register_count - 1] = stack[0];
		record.sample = record.hit.site->has_stack ? &sample : NULL;
		rig_deliver(rig, &record);
	}
	rig_end(rig);
}

void rig_free(struct rig *rig)
{
	probes_free(&rig->probes);
	plan_free(&rig->plan);
	vector_free(&rig->matches);
	vector_free(&rig->values.expressions);
	vector_free(&rig->values.after_expressions);
	vector_free(&rig->values.conditions);
	vector_free(&rig->values.declarations);
}
