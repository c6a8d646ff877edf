// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/unwind.h"

#include "unwind/unwind_state.h"

enum {
	MAX_FRAMES = 8192 /* more than the largest copy that perf makes can hold */
};

static inline bool compute(const struct unwind_state *state, const struct formula *formula,
			   uint64_t *out)
{
	if (formula->ops)
		return unwind_state_evaluate(state, formula->ops, formula->op_count, out);
	if (formula->base == NO_REGISTER)
		*out = state->cfa;
	else if (!unwind_state_register(state, formula->base, out))
		return false;
	*out += formula->offset;
	return true;
}

static inline bool restore(const struct unwind_state *state, const struct saved_register *saved,
			   uint64_t *out)
{
	if (!compute(state, &saved->formula, out))
		return false;
	if (saved->is_value)
		return true;
	/* Compilers do not record that an epilogue has popped a register. */
	if (*out < state->registers[arch.stack_register] && !saved->formula.ops &&
	    (stack_facts.preserved & REGISTER_BIT(saved->reg)))
		return unwind_state_register(state, saved->reg, out);
	return unwind_state_load(state, *out, out);
}

/*
 * Without the stack pointer, the frame pointer says where the frame's record, and so its CFA, is.
 */
static bool find_cfa_by_record(struct unwind_state *state, const struct unwind_rule *rule)
{
	for (size_t i = 0; i < rule->saved_count; i++) {
		const struct saved_register *saved = &rule->saved[i];

		if (saved->reg != arch.frame_register || saved->formula.ops || saved->is_value ||
		    !unwind_state_register(state, arch.frame_register, &state->cfa))
			continue;
		state->cfa -= saved->formula.offset;
		return true;
	}
	return false;
}

/* Turns a frame's state into its caller's. */
static bool step(struct unwind_state *state, const struct unwind_rule *rule, bool is_exact)
{
	uint64_t values[UNWIND_REGISTERS], pc;
	uint64_t known = (state->known & rule->unchanged) |
			 (rule->loses_stack ? 0 : REGISTER_BIT(arch.stack_register));
	uint64_t sp = state->registers[arch.stack_register];

	if (!compute(state, &rule->cfa, &state->cfa) &&
	    (rule->cfa.ops || rule->cfa.base != arch.stack_register ||
	     !find_cfa_by_record(state, rule)))
		return false;
	/* A caller is further up, unless the handler of a signal has a stack of its own. */
	if (rule->kind != RULE_SIGNAL && (state->cfa < sp || (state->cfa == sp && !is_exact)))
		return false;
	for (size_t i = 0; i < rule->saved_count; i++) {
		if (restore(state, &rule->saved[i], &values[i]))
			known |= REGISTER_BIT(rule->saved[i].reg);
		else
			values[i] = 0;
	}
	state->registers[arch.stack_register] = state->cfa;
	for (size_t i = 0; i < rule->saved_count; i++)
		state->registers[rule->saved[i].reg] = values[i];
	state->known = known;
	if (!unwind_state_register(state, rule->return_register, &pc))
		return false;
	state->registers[stack_facts.register_count - 1] = arch_return_address(pc);
	state->known |= REGISTER_BIT(stack_facts.register_count - 1);
	return true;
}

static void add_frames(struct unwinder *unwinder, struct backtrace place, bool only_outermost)
{
	vector_reserve(&unwinder->frames, unwinder->frames.count + place.count);
	for (size_t i = only_outermost ? place.count - 1 : 0; i < place.count; i++)
		unwinder->frames.items[unwinder->frames.count++] = place.frames[i];
}

/* Room for the rule of code that is in no file. */
struct improvised_rule {
	struct unwind_rule rule;
	struct saved_register saved[2];
};

static const struct stack_frame unknown, *const nowhere = &unknown;

static const struct unwind_rule *improvise(const struct unwinder *unwinder, uint64_t pc,
					   bool is_exact, struct improvised_rule *room)
{
	struct generated_code code = { .place = { &nowhere, 1, false } };
	bool is_known =
		unwinder->identify && unwinder->identify(unwinder->context, pc - !is_exact, &code);

	if (is_known && is_exact && pc == code.start)
		room->rule = unwind_rule_at_entry(room->saved);
	else if (pc >= code.framed_from)
		room->rule = unwind_rule_guess(room->saved);
	else
		room->rule = (struct unwind_rule){ .kind = RULE_UNKNOWN };
	room->rule.place = code.place;
	return &room->rule;
}

static bool lacks(const struct unwind_state *state, int reg)
{
	return !(state->known & REGISTER_BIT(reg));
}

/* /proc does not give a sleeping thread's frame pointer, but most frames have a fixed size. */
static void deduce_frame_pointer(struct unwind_state *state, const struct unwind_rule *rule,
				 struct binary *binary, uint64_t vaddr)
{
	if (rule->cfa.ops || rule->cfa.base != arch.frame_register || rule->loses_stack ||
	    !lacks(state, arch.frame_register) || lacks(state, arch.stack_register))
		return;

	int64_t size = unwind_rule_frame_size(binary, vaddr);

	if (size < rule->cfa.offset)
		return;
	state->registers[arch.frame_register] =
		state->registers[arch.stack_register] + size - rule->cfa.offset;
	state->known |= REGISTER_BIT(arch.frame_register);
}

static uint64_t needed_by(const struct formula *formula)
{
	if (formula->ops)
		return stack_facts.preserved;
	return formula->base == NO_REGISTER ? 0 : REGISTER_BIT(formula->base);
}

static enum unwind_shortage shortage_of(uint64_t known, const struct unwind_rule *rule)
{
	uint64_t needed =
		needed_by(&rule->cfa) | (rule->unchanged & REGISTER_BIT(rule->return_register));

	for (size_t i = 0; i < rule->saved_count; i++) {
		if (rule->saved[i].reg == rule->return_register)
			needed |= needed_by(&rule->saved[i].formula);
	}
	return needed & ~known ? SHORT_OF_REGISTERS : SHORT_OF_STACK;
}

static bool is_stuck_in_stub(struct unwind_state *state, const struct unwind_sample *sample)
{
	uint64_t at = state->registers[arch.stack_register] - state->stack_address;
	struct interrupted_thread thread = { .registers = state->registers };

	if (at < state->stack_size) {
		thread.stack = state->stack + at;
		thread.stack_size = state->stack_size - at;
	}
	return sample->leave_stubs && sample->leave_stubs(sample->context, &thread) == STUB_STUCK;
}

/* Returns whether the outermost frame was reached. */
static bool walk(struct unwinder *unwinder, struct unwind_state *state,
		 const struct unwind_sample *sample)
{
	const uint64_t *pc = &state->registers[stack_facts.register_count - 1];
	struct improvised_rule room;
	bool is_exact = true;

	for (int depth = 0; depth < MAX_FRAMES; depth++) {
		uint64_t bias = 0;
		struct binary *binary = unwinder->locate(unwinder->context, *pc - !is_exact, &bias);
		const struct unwind_rule *rule =
			binary ? unwind_rule_at(binary, *pc - bias, is_exact) : NULL;

		vector_push(&unwinder->steps, { *pc, state->registers[arch.stack_register], rule });
		if (!rule)
			rule = improvise(unwinder, *pc, is_exact, &room);
		else if (rule->kind == RULE_CALLED)
			deduce_frame_pointer(state, rule, binary, *pc - bias - !is_exact);
		add_frames(unwinder, rule->place, sample->is_entry && depth == 0);
		if (rule->kind == RULE_OUTERMOST || rule->kind == RULE_UNKNOWN)
			return rule->kind == RULE_OUTERMOST;

		uint64_t known = state->known;

		if (!step(state, rule, is_exact)) {
			unwinder->shortage = shortage_of(known, rule);
			return false;
		}
		is_exact = rule->kind == RULE_SIGNAL;
		if (is_exact && is_stuck_in_stub(state, sample)) {
			add_frames(unwinder, (struct backtrace){ &nowhere, .count = 1 }, false);
			return false;
		}
		/* Fibers begin with a return address of 0, but a wrong guess finds zeros too. */
		if (!*pc && !is_exact)
			return !rule->is_guess;
	}
	return false;
}

struct backtrace unwind(struct unwinder *unwinder, const struct unwind_sample *sample)
{
	int pc_register = stack_facts.register_count - 1;
	struct unwind_state state = {
		.known = sample->known | REGISTER_BIT(pc_register),
		.stack = sample->stack,
		.stack_address = sample->registers[arch.stack_register],
		.stack_size = sample->stack_size,
	};

	memcpy(state.registers, sample->registers, sizeof(state.registers));
	state.registers[pc_register] = sample->pc;
	unwinder->frames.count = unwinder->steps.count = 0;
	unwinder->shortage = SHORT_OF_NOTHING;

	bool is_whole = walk(unwinder, &state, sample);

	return (struct backtrace){ unwinder->frames.items, unwinder->frames.count, !is_whole };
}

struct backtrace unwind_walked(struct unwinder *unwinder, uint64_t first_pc, bool is_entry,
			       struct unwind_returns returns)
{
	struct improvised_rule room;

	unwinder->frames.count = 0;
	unwinder->shortage = SHORT_OF_NOTHING;
	for (size_t i = 0; i <= returns.count; i++) {
		uint64_t pc = i ? returns.addresses[i - 1] : first_pc, bias = 0;
		struct binary *binary = unwinder->locate(unwinder->context, pc - !!i, &bias);
		const struct unwind_rule *rule =
			binary ? unwind_rule_at(binary, pc - bias, !i) : NULL;

		add_frames(unwinder, (rule ?: improvise(unwinder, pc, !i, &room))->place,
			   is_entry && !i);
	}
	return (struct backtrace){ unwinder->frames.items, unwinder->frames.count, returns.is_cut };
}

void unwinder_free(struct unwinder *unwinder)
{
	vector_free(&unwinder->steps);
	vector_free(&unwinder->frames);
}
