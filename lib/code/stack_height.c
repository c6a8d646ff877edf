// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/stack_height.h"

#include "base/map.h"
#include "binary/go.h"
#include "code/frame_height.h"

#define UNREACHED INT64_MAX
#define UNKNOWN INT64_MIN

struct flow_state {
	const struct cfg *cfg;
	int64_t *heights; /* before each instruction */
	VECTOR(size_t) pending;
	bool follows_tables;
	bool has_call;
	bool has_conflict; /* two paths meet with different heights */
};

static void reach(struct flow_state *state, const struct instruction *step, int64_t height)
{
	size_t index = step ? step - state->cfg->instructions.items : 0;
	int64_t *known = &state->heights[index];

	if (!step || *known == height || *known == UNKNOWN)
		return;
	state->has_conflict |= *known != UNREACHED && height != UNKNOWN;
	*known = *known == UNREACHED ? height : UNKNOWN;
	vector_push(&state->pending, index);
}

/* A table may lead to any instruction that nothing else is seen to lead to. */
static void reach_cases(struct flow_state *state, int64_t height)
{
	const struct cfg *cfg = state->cfg;
	AUTO(map_free) struct map named = { 0 };

	map_add(&named, cfg->entry_vaddr);
	vector_each(step, &cfg->instructions) {
		if (step->flow == FLOW_JUMP || step->flow == FLOW_BRANCH)
			map_add(&named, step->target);
	}
	vector_each(step, &cfg->instructions) {
		if (!cfg_runs_into(cfg, step) && !map_get(&named, step->vaddr))
			reach(state, step, height);
	}
}

static int64_t height_after(const struct flow_state *state, const struct instruction *step,
			    int64_t height)
{
	const struct cfg *cfg = state->cfg;

	if (height == UNKNOWN || step->flow == FLOW_JUMP || step->flow == FLOW_BRANCH)
		return height;
	if (step->flow == FLOW_CALL && step->target == step->vaddr + step->length)
		return height - arch.call_push;
	/* It may never return, and be followed by a case of a switch that has another height. */
	if (step->flow == FLOW_CALL)
		return cfg->has_hidden_targets && !state->follows_tables ? UNKNOWN : height;
	if (step->keeps_stack)
		return height;

	struct effects effects = cfg_effects(cfg, step);
	struct operand from = effects.address;

	if (!(effects.written & REGISTER_BIT(arch.stack_register)))
		return height + effects.stack_change;
	if (effects.has_address && from.reg == arch.stack_register && !from.is_memory &&
	    !from.is_indexed)
		return height + from.offset;
	return UNKNOWN;
}

static void trace_heights(struct flow_state *state)
{
	const struct cfg *cfg = state->cfg;

	for (size_t i = 0; i < cfg->instructions.count; i++)
		state->heights[i] = UNREACHED;
	reach(state, cfg_at(cfg, cfg->entry_vaddr), 0);
	while (state->pending.count) {
		size_t index = state->pending.items[--state->pending.count];
		const struct instruction *step = &cfg->instructions.items[index];
		int64_t after = height_after(state, step, state->heights[index]);

		state->has_call |= step->flow == FLOW_CALL;
		if (step->flow == FLOW_JUMP || step->flow == FLOW_BRANCH)
			reach(state, cfg_at(cfg, step->target), after);
		if (step->flow == FLOW_JUMP && step->is_indirect && state->follows_tables && after)
			reach_cases(state, after);
		if (step->flow != FLOW_JUMP && step->flow != FLOW_RETURN && step->flow != FLOW_STOP)
			reach(state, cfg_after(cfg, step), after);
	}
}

static int64_t exit_height(const struct flow_state *state, const struct cfg_exit *exit)
{
	const struct cfg *cfg = state->cfg;
	const struct instruction *last = cfg_at(cfg, exit->vaddr);
	int64_t height = state->heights[last - cfg->instructions.items];

	if (height == UNREACHED)
		return UNKNOWN;
	if (exit->is_fall)
		height = height_after(state, last, height);
	/* The unwind table knows better whether a callee pops its arguments, or never returns. */
	if (height && state->has_call && !exit->is_fall &&
	    frame_height_at(cfg->binary, exit->vaddr) == HEIGHT_OF_ENTRY)
		return UNKNOWN;
	return height;
}

/* Whether the last thing to happen to the stack, and to the jump's register, is a pop into it. */
static bool jumps_to_popped(const struct cfg *cfg, const struct cfg_exit *exit)
{
	struct operand pointer = exit->pointer;
	const struct instruction *step = cfg_at(cfg, exit->vaddr);

	if (exit->kind != EXIT_INDIRECT || pointer.is_memory || pointer.is_indexed ||
	    pointer.reg == NO_REGISTER || !arch.call_push)
		return false;
	while (!cfg_is_target(cfg, step) && (step = cfg_before(cfg, step)) &&
	       step->flow == FLOW_NEXT) {
		struct effects effects = cfg_effects(cfg, step);
		bool is_loaded = effects.written & REGISTER_BIT(pointer.reg);

		if (is_loaded || effects.stack_change ||
		    (effects.written & REGISTER_BIT(arch.stack_register)))
			return is_loaded && effects.stack_change == arch.call_push;
	}
	return false;
}

/* A probe on it has to tell a jump inside the function from one that leaves. */
static bool may_stay_inside(const struct cfg *cfg, const struct cfg_exit *exit)
{
	return exit->kind == EXIT_INDIRECT && cfg->has_hidden_targets &&
	       (exit->pointer.is_indexed || cfg->parts.count > MAX_PARTS_CHECKED);
}

static void correct(const struct cfg *cfg, struct cfg_exit *exit, int64_t height)
{
	if ((height == UNKNOWN || height == arch.call_push) && jumps_to_popped(cfg, exit)) {
		exit->kind = EXIT_RETURN;
		exit->height = arch.call_push;
		return;
	}
	if (height == UNKNOWN || !height || exit->kind == EXIT_LOOP || may_stay_inside(cfg, exit))
		return;
	exit->height = height;
	if (exit->kind == EXIT_RETURN && height < 0 && arch.call_push) {
		exit->kind = EXIT_INDIRECT;
		exit->pointer = (struct operand){ .reg = arch.stack_register, .is_memory = true };
	} else if (exit->kind == EXIT_TAIL) {
		/* The target's exits are not at this frame's position, but a return site is. */
		exit->kind = EXIT_INDIRECT;
		exit->pointer = (struct operand){ .reg = NO_REGISTER, .is_indexed = true };
	}
}

void stack_height_correct_exits(struct cfg *cfg)
{
	if (!cfg->exits.count || go_is_go_code(cfg->binary, cfg->entry_vaddr))
		return;

	AUTO(free)
	int64_t *heights = memory_resize(NULL, cfg->instructions.count, sizeof(*heights));
	struct flow_state state = { .cfg = cfg, .heights = heights };

	trace_heights(&state);
	vector_free(&state.pending);
	vector_each(exit, &cfg->exits)
		correct(cfg, exit, exit_height(&state, exit));
}

bool stack_height_at(const struct cfg *cfg, uint64_t vaddr, int64_t *out)
{
	const struct instruction *step = cfg_around(cfg, vaddr);

	if (!step)
		return false;

	AUTO(free)
	int64_t *heights = memory_resize(NULL, cfg->instructions.count, sizeof(*heights));
	struct flow_state state = { cfg, heights, .follows_tables = cfg->has_hidden_targets };

	trace_heights(&state);
	vector_free(&state.pending);
	*out = heights[step - cfg->instructions.items];
	/* A case that follows a call which never returns may have been given a wrong height. */
	return *out != UNKNOWN && *out != UNREACHED &&
	       !(state.follows_tables && state.has_conflict);
}
