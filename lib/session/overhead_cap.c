// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/overhead_cap.h"

#include <errno.h>

#define DEFINING_STEP_NS (40 * MILLISECOND)
#define MAX_PAUSE_NS (40 * MILLISECOND)

/* Of utrace's own time on a CPU, while the probes take this much more than the limit. */
#define MAX_DEFINING_NS (600 * MILLISECOND)
#define CRAWLING_PPM (PPM / 4)

static void list_picked(struct overhead_cap *cap)
{
	vector_each(spot, &cap->hot.picked) {
		if (spot->traced)
			vector_push(&cap->give_up.functions, spot->traced);
		else
			vector_push(&cap->give_up.helpers, spot->site);
	}
}

static void begin(struct overhead_cap *cap)
{
	struct arming *arming = cap->arming;
	struct engine *engine = arming->engine;
	AUTO(vector_free) site_vector added = { 0 };

	list_picked(cap);
	give_up_begin(&cap->give_up, &arming->plan, calls_tail_callers(cap->calls));
	arming_take_new(arming, 0, &added);
	plan_seal(&arming->plan, &added);
	engine->pruning->queue_copies(engine, &cap->hot.active);
	engine->pruning->queue(engine, &added);
	cap->defining_ns = 0;
	cap->phase = CAP_DEFINING;
}

static void stop_relying(struct overhead_cap *cap)
{
	uint64_t now_ns = engine_now_ns(cap->arming->engine);

	give_up_complete(&cap->give_up, now_ns);
	calls_expect_given_up(cap->calls, &cap->give_up, now_ns);
	cap->phase = CAP_REMOVING;
}

/* Many thousands of probes take the kernel seconds. A gap in the trace is then the lesser harm. */
static bool takes_too_long(const struct overhead_cap *cap)
{
	uint64_t cost_ppm = 0;

	vector_each(spot, &cap->hot.picked)
		cost_ppm += spot->cost_ppm;
	return cap->defining_ns > MAX_DEFINING_NS &&
	       cost_ppm > cap->arming->engine->options.max_overhead_ppm + CRAWLING_PPM;
}

static void finish(struct overhead_cap *cap, bool has_gap)
{
	if (cap->phase == CAP_REMOVING)
		cap_messages_add(&cap->messages, &cap->hot.picked, &cap->give_up, has_gap);
	hot_functions_forget(&cap->hot);
	give_up_free(&cap->give_up);
	cap->phase = CAP_WATCHING;
}

static bool define_until(struct overhead_cap *cap, uint64_t deadline_ns, struct error *err)
{
	struct engine *engine = cap->arming->engine;
	uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	bool is_done;

	if (!engine->pruning->add_queued(engine, deadline_ns, &is_done, err))
		return false;
	cap->defining_ns += clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
	if (is_done)
		stop_relying(cap);
	return true;
}

/* The session resumes the engine, which by then has only the new probes. */
static bool finish_in_gap(struct overhead_cap *cap, struct error *err)
{
	struct engine *engine = cap->arming->engine;

	engine->ops->suspend(engine);
	if (!define_until(cap, UINT64_MAX, err))
		return false;
	while (engine->pruning->remove_copied(engine))
		;
	finish(cap, true);
	return true;
}

/* For an engine that takes sites out one by one, and can put none in their place. */
static void give_up_at_once(struct overhead_cap *cap)
{
	struct engine *engine = cap->arming->engine;

	list_picked(cap);
	give_up_begin(&cap->give_up, &cap->arming->plan, NULL);
	stop_relying(cap);
	engine->ops->remove_refused(engine);
	finish(cap, false);
}

static bool watch(struct overhead_cap *cap, struct error *err)
{
	const struct engine *engine = cap->arming->engine;
	bool was_blind = cap->hot.is_blind;

	if (!hot_functions_pick(&cap->hot, engine, engine->options.max_overhead_ppm, err))
		return false;
	if (cap->hot.is_blind && !was_blind)
		cap_messages_add_blindness(&cap->messages);
	if (cap->hot.picked.count)
		(engine->pruning ? begin : give_up_at_once)(cap);
	return true;
}

static bool advance(struct overhead_cap *cap, struct error *err)
{
	struct engine *engine = cap->arming->engine;

	if (cap->phase == CAP_DEFINING)
		return takes_too_long(cap)
			       ? finish_in_gap(cap, err)
			       : define_until(cap, clock_now_ns() + DEFINING_STEP_NS, err);
	if (cap->phase == CAP_REMOVING) {
		if (!engine->pruning->remove_copied(engine))
			finish(cap, false);
		return true;
	}
	return watch(cap, err);
}

bool overhead_cap_step(struct overhead_cap *cap, bool can_catch_up, struct error *err)
{
	/* Reading comes first while it is behind, or events would be lost; but not for long. */
	if (!cap->arming->engine->options.max_overhead_ppm ||
	    (can_catch_up && clock_now_ns() - cap->turn_ns < MAX_PAUSE_NS))
		return true;
	if (!advance(cap, err))
		return err->code == ECANCELED ||
		       fail(err, "cannot keep to --max-overhead: %s", err->text);
	cap_messages_say(&cap->messages, false, cap->arming->plan.reporter);
	cap->turn_ns = clock_now_ns();
	return true;
}

void overhead_cap_end(struct overhead_cap *cap)
{
	finish(cap, false);
	cap_messages_say(&cap->messages, true, cap->arming->plan.reporter);
}

void overhead_cap_free(struct overhead_cap *cap)
{
	hot_functions_forget(&cap->hot);
	give_up_free(&cap->give_up);
	cap_messages_free(&cap->messages);
}
