// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/descriptor.h"

#include "engine/jump/gate_plan.h"
#include "engine/jump/shared_reads.h"
#include "recorder/shared.h"

/* Code that was called has its return address on the stack, and so does a call's return site. */
static bool has_caller_on_stack(const struct action *action)
{
	if (action->kind == ACTION_ENTER)
		return action->entry.traced->has_returns;
	return action->kind == ACTION_RETURN || action->kind == ACTION_RETURN_SITE;
}

/* Whether the program has just used the word that it loads, or is about to. */
static bool is_sure(const struct site *site, int index)
{
	const struct fetch *fetch = &site->fetches.items[index];
	const struct goroutine_fetches *goroutine = &site->goroutine;

	if (fetch->loads != 1 || fetch->block_words || fetch->reg >= FLOAT_LOW ||
	    (fetch->reg != NO_REGISTER && fetch->offsets[0] != (int32_t)fetch->offsets[0]))
		return false;
	if (site->is_go && (index == goroutine->id_fetch || index == goroutine->low_fetch ||
			    index == goroutine->high_fetch))
		return true;
	vector_each(action, &site->actions) {
		bool is_in_got =
			fetch->reg == NO_REGISTER &&
			((action->is_guarded && index == action->guard_fetches[1]) ||
			 (action->kind == ACTION_JUMP && index == action->exit.jump.target_fetch));

		if (is_in_got || (index == action->caller_fetch && has_caller_on_stack(action)))
			return true;
	}
	return false;
}

static bool remembers(const struct fetch *fetch)
{
	return fetch->key && fetch->reg != REMEMBERED_WORD;
}

static size_t count_steps(const struct site *site)
{
	size_t count = site->fetches.count;

	vector_each(fetch, &site->fetches)
		count += remembers(fetch);
	return count;
}

struct hit_format descriptor_format(const struct site *site, struct arena *arena)
{
	size_t count = site->fetches.count, words = 0;
	uint16_t *offsets = arena_alloc(arena, count * (sizeof(*offsets) + sizeof(bool)));
	bool *has_status = (bool *)(offsets + count);

	for (size_t i = 0; i < count; i++) {
		const struct fetch *fetch = &site->fetches.items[i];

		has_status[i] = fetch_may_fail(fetch) && !is_sure(site, (int)i);
		words += has_status[i] + (fetch->reg == REMEMBERED_WORD);
		offsets[i] = words * WORD;
		words += fetch->block_words ?: 1;
	}
	words += HEAD_WORDS;

	bool fits = words <= MAX_HIT_WORDS && count_steps(site) <= UINT8_MAX &&
		    site->index < STACK_SITE;

	if (!fits)
		return (struct hit_format){ site, 0, .offsets = offsets, .has_status = has_status };

	const struct shared_reads *shared = shared_reads_plan(
		site, has_status, UINT8_MAX - count_steps(site), MAX_HIT_WORDS - words, arena);
	size_t shared_words = shared ? shared->words : 0;

	for (size_t i = 0; i < count; i++)
		offsets[i] += shared_words * WORD;
	return (struct hit_format){ site, words + shared_words, offsets, has_status, shared };
}

static void add_key(const struct site *site, const struct fetch *fetch, struct buffer *out)
{
	struct fetch_step step = { .kind = STEP_REMEMBER, .offset = (int32_t)fetch->stack_delta };
	struct remembered_key key = { fetch->key, site->is_go ? arch.goroutine_register : NO_BASE };

	if (remembers(fetch))
		buffer_add(out, &step, sizeof(step));
	buffer_add(out, &key, sizeof(key));
}

struct step_writer {
	const struct hit_format *format;
	uint64_t bias;
	size_t descriptor; /* its offset in the buffer */
	struct buffer *out;
};

/* `status_at` is as in struct shared_read, or 0 for a step whose result is not recorded. */
static void add_step(const struct step_writer *writer, const struct fetch *fetch, bool has_status,
		     size_t status_at)
{
	const struct site *site = writer->format->site;
	struct buffer *out = writer->out;
	struct shared_source source;
	bool is_global = fetch->reg == NO_REGISTER;
	bool is_constant = is_global || fetch->reg == hit_facts.program_counter;
	struct fetch_step step = { .is_for_pairing = gate_plan_is_for_pairing(site, fetch),
				   .reg = is_constant ? NO_BASE : fetch->reg,
				   .loads = fetch->loads,
				   .words = fetch->block_words ?: 1 };
	uint64_t operands[MAX_LOADS] = { 0 };

	memcpy(operands, fetch->offsets, fetch->loads * sizeof(*operands));
	if (is_constant)
		operands[0] += writer->bias + (is_global ? 0 : site->vaddr);
	if (base_is_tls_entry(fetch->reg))
		operands[0] += writer->bias;
	if (has_status)
		step.kind = fetch->ends_at_zero ? STEP_CHECKED_TEXT : STEP_CHECKED_LOADS;
	else if (register_is_float(fetch->reg))
		step.kind = STEP_FLOAT;
	else if (fetch->loads)
		step.kind = is_constant ? STEP_SURE_GLOBAL : STEP_SURE_LOAD;
	else
		step.kind = is_constant ? STEP_CONSTANT : STEP_REGISTER;
	step.offset =
		step.kind == STEP_SURE_LOAD ? (int32_t)operands[0] : (int32_t)fetch->stack_delta;
	if (has_status && fetch->reg != REMEMBERED_WORD)
		step.index = fetch->index;
	step.is_shared =
		has_status && shared_reads_find(writer->format->shared, fetch, status_at, &source);
	buffer_add(out, &step, sizeof(step));
	buffer_add(out, operands, (has_status ? fetch->loads : is_constant) * sizeof(*operands));
	if (fetch->key && !remembers(fetch))
		add_key(site, fetch, out);
	if (step.is_shared)
		buffer_add(out, &source, sizeof(source));
	if (remembers(fetch))
		add_key(site, fetch, out);
}

/* Returns how many there are. */
static size_t add_steps(const struct step_writer *writer)
{
	const struct hit_format *format = writer->format;
	size_t shared_count = format->shared ? format->shared->count : 0;

	for (size_t i = 0; i < shared_count; i++)
		add_step(writer, &format->shared->items[i].fetch, true,
			 format->shared->items[i].status_at);
	for (size_t i = 0; i < format->site->fetches.count; i++)
		add_step(writer, &format->site->fetches.items[i], format->has_status[i],
			 format->offsets[i] / WORD - format->has_status[i]);
	return shared_count + count_steps(format->site);
}

/* Each test is written before those that lead to it. Returns where the first is. */
static uint16_t add_tests(const struct step_writer *writer, const struct filter *filter,
			  uint16_t if_false, uint16_t if_true)
{
	if (filter->kind != EXPR_COMPARE) {
		uint16_t right = add_tests(writer, filter->right, if_false, if_true);

		return filter->kind == EXPR_AND ? add_tests(writer, filter->left, if_false, right)
						: add_tests(writer, filter->left, right, if_true);
	}

	struct number_test test = gate_plan_test(filter, if_false, if_true);
	struct fetch fetch = gate_plan_fetch(writer->format->site, filter);
	size_t offset = writer->out->length - writer->descriptor;

	buffer_add(writer->out, &test, offsetof(struct number_test, step));
	add_step(writer, &fetch, fetch_may_fail(&fetch), 0);
	return offset / WORD;
}

static struct hit_code add_head(struct site_descriptor *descriptor, bool is_go_code,
				struct buffer *out)
{
	struct hit_code hit = { .descriptor = out->length,
				.red_zone =
					is_go_code ? hit_facts.go_red_zone : hit_facts.red_zone };

	descriptor->red_zone = hit.red_zone;
	descriptor->stack_register = arch.stack_register;
	buffer_add(out, descriptor, sizeof(*descriptor));
	return hit;
}

static bool begins_go_function(const struct site *site)
{
	vector_each(action, &site->actions) {
		if (action->kind == ACTION_ENTER &&
		    action->entry.traced->vaddrs.start == site->vaddr)
			return site->is_go;
	}
	return false;
}

static bool is_plain(const struct hit_format *format)
{
	for (size_t i = 0; i < format->site->fetches.count; i++) {
		const struct fetch *fetch = &format->site->fetches.items[i];

		if (format->has_status[i] || fetch->key || register_is_float(fetch->reg))
			return false;
	}
	return true;
}

struct hit_code descriptor_add_site(const struct hit_format *format, uint64_t bias, unsigned load,
				    bool is_first, struct buffer *out)
{
	const struct site *site = format->site;
	struct site_descriptor descriptor = { .words = format->words,
					      .is_plain = is_plain(format),
					      .name = (uint64_t)load << SITE_BITS | site->index };

	descriptor.has_stack = site->has_stack;
	if (is_first && begins_go_function(site))
		descriptor.preemptible_goroutine = arch.goroutine_register;
	gate_plan_set_role(site, &descriptor);

	struct hit_code hit = add_head(&descriptor, site->is_go, out);
	struct step_writer writer = { format, bias, hit.descriptor, out };
	const struct filter *filter = gate_plan_filter(site);

	hit.is_go = site->is_go;
	descriptor.step_count = add_steps(&writer);
	if (filter)
		descriptor.first_test = add_tests(&writer, filter, TESTS_FAIL, TESTS_PASS);
	memcpy(out->bytes + hit.descriptor, &descriptor, sizeof(descriptor));
	return hit;
}

struct hit_code descriptor_add_hook(enum hook_kind kind, bool is_go_code, struct buffer *out)
{
	return add_head(&(struct site_descriptor){ .hook = kind }, is_go_code, out);
}
