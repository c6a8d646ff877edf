// SPDX-License-Identifier: GPL-2.0-or-later
/* What a hit does. */
#include "recorder/fetcher.h"
#include "recorder/fork_hooks.h"
#include "recorder/gate.h"
#include "recorder/lane_writer.h"
#include "recorder/metering.h"
#include "recorder/stack_sampler.h"
#include "recorder/watched_calls.h"

static __attribute__((noinline)) void
watch_call(struct space_state *space, const struct site_descriptor *site, const uint64_t *registers)
{
	uint64_t args[WATCHED_ARGUMENTS], stack_pointer = registers[site->stack_register];
	uint32_t number = registers[machine_call_registers[0]];

	if (site->hook == HOOK_AFTER_FORK)
		return fork_hooks_after(space, stack_pointer, (long)registers[RESULT_REGISTER]);
	for (int i = 0; i < WATCHED_ARGUMENTS; i++)
		args[i] = registers[machine_call_registers[1 + i]];

	enum watched_call call =
		watched_call_of(number, args, space->patched, LOAD(space->range_count));

	if (call == WATCHED_NOT || (call == WATCHED_RENAME && !LOAD(space->tells_renames)) ||
	    (call == WATCHED_FAMILY && !space->is_attached) || waiting_is_vain(space->ring))
		return;
	if (site->hook == HOOK_BEFORE_FORK && fork_hooks_before(space, stack_pointer, number, args))
		return;
	waiting_summon(space, identify(space), 0);
	/* These cannot depend on an answer. */
	if (call == WATCHED_FILTER || call == WATCHED_STRICT_MODE)
		waiting_enter_sandbox(space);
	if (call == WATCHED_NO_TICKS || call == WATCHED_STRICT_MODE)
		STORE(space->asks_time, true);
}

/* After a loss, the first record marks the gap. False if there is no room for that. */
static inline __attribute__((always_inline)) bool mark_gap(struct space_state *space, uint32_t tid)
{
	struct lane *lane = &space->ring->lanes[tid & space->lane_mask];
	uint64_t position, lost = LOAD(lane->lost);
	uint64_t *record = reserve(space, tid, HEAD_WORDS + 1, true, &position);

	if (!record)
		return false;
	record[HEAD_WORDS] = lost;
	if (finish(lane, record, position, tid, HEAD_WORDS + 1, GAP_SITE))
		STORE(lane->lost_told, lost);
	wake_reader(space, position, HEAD_WORDS + 1);
	return true;
}

static __attribute__((noinline)) void take_hit(struct space_state *space,
					       const struct site_descriptor *site,
					       const uint64_t *registers, bool is_rejected)
{
	uint32_t tid = identify(space);
	struct lane *lane = &space->ring->lanes[tid & space->lane_mask];

	for (int try = 0; tid && try < MAX_TRIES; try++) {
		if (has_unmarked_gap(lane) && !mark_gap(space, tid))
			break;

		uint64_t position, *record = reserve(space, tid, site->words, false, &position);

		if (!record && has_unmarked_gap(lane))
			continue;
		if (!record)
			break;
		fetcher_run(space, site, registers, record + HEAD_WORDS, is_rejected);
		if (finish(lane, record, position, tid, site->words, site->name))
			return wake_reader(space, position, site->words);
	}
	count_loss(lane);
}

/* Its frame then comes beside the sampler's, and not under it. */
static __attribute__((noinline)) void mark_gap_apart(struct space_state *space, uint32_t tid)
{
	mark_gap(space, tid);
}

static __attribute__((noinline)) void take_hit_with_stack(struct space_state *space,
							  const struct site_descriptor *site,
							  const uint64_t *registers)
{
	uint32_t tid = identify(space);

	if (tid && has_unmarked_gap(&space->ring->lanes[tid & space->lane_mask]))
		mark_gap_apart(space, tid);
	if (stack_sampler_run(space, site, registers, tid))
		take_hit(space, site, registers, false);
}

/* The usual case, in which nothing is waited for and nothing called. All else is take_hit()'s. */
static __attribute__((noinline)) void take_plain_hit(struct space_state *space,
						     const struct site_descriptor *site,
						     const uint64_t *registers)
{
	uint32_t tid = look_up_tid(space);
	struct lane *lane = &space->ring->lanes[tid & space->lane_mask];
	uint64_t tail = __atomic_load_n(&lane->tail, __ATOMIC_ACQUIRE), head = LOAD(lane->head);
	const struct fetch_step *step = site->steps;
	size_t words = site->words;

	if (!tid || LOAD(space->asks_time) || !has_room(space, tail, head, words))
		return take_hit(space, site, registers, false);

	uint64_t time = machine_ticks();
	uint64_t *record =
		has_unmarked_gap(lane) ? NULL : claim_room(space, tid, words, head, time);

	if (!record)
		return take_hit(space, site, registers, false);
	for (size_t i = HEAD_WORDS; i < words; i++, step++)
		record[i] = fetcher_run_sure(&step, registers);
	if (!finish(lane, record, head, tid, words, site->name))
		return take_hit(space, site, registers, false);
	wake_reader(space, head, words);
}

static inline void take_wanted_hit(struct space_state *space, const struct site_descriptor *site,
				   const uint64_t *registers)
{
	if (site->has_stack)
		take_hit_with_stack(space, site, registers);
	else if (site->is_plain)
		take_plain_hit(space, site, registers);
	else
		take_hit(space, site, registers, false);
}

static __attribute__((noinline)) void take_gated_hit(struct space_state *space,
						     const struct site_descriptor *site,
						     const uint64_t *registers)
{
	enum gate_verdict verdict = gate_judge(space, site, registers);

	if (verdict == GATE_RECORD)
		take_wanted_hit(space, site, registers);
	else if (verdict == GATE_RECORD_BLANK)
		take_hit(space, site, registers, true);
}

static inline void handle_hit(struct space_state *space, const struct site_descriptor *site,
			      const uint64_t *registers)
{
	if (gate_is_needed(space, site))
		take_gated_hit(space, site, registers);
	else
		take_wanted_hit(space, site, registers);
}

static inline bool is_recording(const struct space_state *space)
{
	return !LOAD(space->ring->is_paused) && !LOAD(space->is_ignored);
}

/* Apart, so that every call in recorder_hit() is a tail call, and takes no stack. */
static __attribute__((noinline)) void
yield(struct space_state *space, const struct site_descriptor *site, const uint64_t *registers)
{
	if (space->is_attached && is_recording(space) && !LOAD(space->is_sandboxed))
		waiting_summon(space, identify(space), 0);
	kernel_yield(space, registers, site->name);
	if (is_recording(space))
		handle_hit(space, site, registers);
}

/* See engine/jump/go_preemption.h. Between two tries, a goroutine that cannot stop gets on. */
static inline bool should_yield(struct space_state *space, const uint64_t *goroutine)
{
	enum {
		STACK_GUARD_WORD = 2,
		STACK_PREEMPT = -1314, /* the runtime's request, in that word */
		HITS_PER_YIELD = 1024,
	};

	return goroutine && LOAD(goroutine[STACK_GUARD_WORD]) == (uint64_t)STACK_PREEMPT &&
	       !LOAD(space->is_let_go) &&
	       __atomic_add_fetch(&space->hits_since_yield, 1, __ATOMIC_RELAXED) % HITS_PER_YIELD ==
		       0;
}

static inline void hit_site(struct space_state *space, const struct site_descriptor *site,
			    const uint64_t *registers)
{
	if (site->preemptible_goroutine &&
	    should_yield(space, (const uint64_t *)registers[site->preemptible_goroutine]))
		return yield(space, site, registers);
	if (is_recording(space))
		handle_hit(space, site, registers);
}

static __attribute__((noinline)) void time_hit(struct space_state *space,
					       const struct site_descriptor *site,
					       const uint64_t *registers, struct meter_slot *slot)
{
	uint64_t start = metering_now(space);

	hit_site(space, site, registers);
	metering_add_time(space, slot, start);
}

/* Of a goroutine's stack, the entry code has made sure only of what a plain hit takes. */
static inline bool has_stack_to_time(const struct site_descriptor *site, const uint64_t *registers)
{
	enum {
		TIMING_STACK = 128
	};

	if (site->goroutine_register == NO_BASE || !registers[site->goroutine_register])
		return true;

	const struct address_range *stack = (const void *)registers[site->goroutine_register];

	return registers[site->stack_register] - stack->start >= RECORDER_STACK + TIMING_STACK;
}

static __attribute__((noinline)) void
meter_hit(struct space_state *space, const struct site_descriptor *site, const uint64_t *registers)
{
	struct meter_slot *slot = metering_slot(space, site, registers);

	if (LOAD(slot->is_off))
		return;
	if (metering_count(slot) && has_stack_to_time(site, registers))
		return time_hit(space, site, registers, slot);
	hit_site(space, site, registers);
}

void recorder_hit(struct space_state *space, const struct site_descriptor *site,
		  const uint64_t *registers)
{
	if (site->hook)
		return watch_call(space, site, registers);
	if (waiting_is_vain(space->ring))
		return;
	if ((site->name & GAP_SITE) < space->meter_slots)
		return meter_hit(space, site, registers);
	hit_site(space, site, registers);
}
