// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/result_address.h"

#include "arch/convention.h"
#include "arch/register_use.h"
#include "base/map.h"

enum {
	MAX_SLOTS = 4,
	MAX_STEPS_BACK = 64,
};

struct spill_slot {
	int reg; /* the stack or the frame register */
	int64_t offset;
};

/* What has the address before an instruction, on every path there. */
struct holders {
	bool is_reached;
	uint64_t registers;
	size_t slot_count;
	struct spill_slot slots[MAX_SLOTS];
};

struct address_flow {
	const struct cfg *cfg;
	struct holders *before; /* each instruction */
	VECTOR(const struct instruction *) pending, cases;
};

static bool in_register(const struct holders *holders, int reg)
{
	return reg != NO_REGISTER && reg < FLOAT_LOW && holders->registers & REGISTER_BIT(reg);
}

static bool in_slot(const struct holders *holders, int reg, int64_t offset)
{
	for (size_t i = 0; i < holders->slot_count; i++) {
		if (holders->slots[i].reg == reg && holders->slots[i].offset == offset)
			return true;
	}
	return false;
}

/* Of a call, those that show once it has returned. */
static struct effects effects_of(const struct cfg *cfg, const struct instruction *step)
{
	return step->flow == FLOW_CALL ? (struct effects){ .written = ~llvm_results.preserved }
				       : cfg_effects(cfg, step);
}

static void update_slots(struct holders *holders, const struct effects *effects)
{
	for (size_t i = holders->slot_count; i--;) {
		struct spill_slot *slot = &holders->slots[i];
		bool is_overwritten = effects->writes_memory && effects->has_address &&
				      effects->address.reg == slot->reg &&
				      (uint64_t)(effects->address.offset - slot->offset) < WORD;

		if (slot->reg == arch.stack_register)
			slot->offset -= effects->stack_change;
		if (is_overwritten || effects->written & REGISTER_BIT(slot->reg))
			*slot = holders->slots[--holders->slot_count];
	}
}

static struct holders execute(const struct cfg *cfg, const struct instruction *step,
			      struct holders holders)
{
	struct effects effects = effects_of(cfg, step);
	struct assignment set;
	bool is_copy =
		arch_assignment(cfg_code(cfg, step), step->length, &set) &&
		(set.from.is_memory ? in_slot(&holders, set.from.reg, set.from.offset)
				    : !set.from.offset && in_register(&holders, set.from.reg));

	holders.registers &= ~effects.written;
	update_slots(&holders, &effects);
	if (!is_copy || set.to.reg == NO_REGISTER)
		return holders;
	if (!set.to.is_memory)
		holders.registers |= REGISTER_BIT(set.to.reg);
	else if ((set.to.reg == arch.stack_register || set.to.reg == arch.frame_register) &&
		 holders.slot_count < MAX_SLOTS)
		holders.slots[holders.slot_count++] =
			(struct spill_slot){ set.to.reg, set.to.offset };
	return holders;
}

static struct holders *holders_at(const struct address_flow *flow, const struct instruction *step)
{
	return &flow->before[step - flow->cfg->instructions.items];
}

static void flow_to(struct address_flow *flow, const struct instruction *step,
		    const struct holders *coming)
{
	if (!step)
		return;

	struct holders *known = holders_at(flow, step), old = *known;

	if (!known->is_reached)
		*known = *coming;
	known->registers &= coming->registers;
	for (size_t i = known->slot_count; i--;) {
		if (!in_slot(coming, known->slots[i].reg, known->slots[i].offset))
			known->slots[i] = known->slots[--known->slot_count];
	}
	if (!old.is_reached || old.registers != known->registers ||
	    old.slot_count != known->slot_count)
		vector_push(&flow->pending, step);
}

/* A jump table is taken to lead to whatever neither a branch nor the code before leads to. */
static void find_cases(struct address_flow *flow)
{
	const struct cfg *cfg = flow->cfg;
	AUTO(map_free) struct map targets = { 0 };

	map_add(&targets, cfg->entry_vaddr);
	vector_each(step, &cfg->instructions) {
		if (step->target)
			map_add(&targets, step->target);
	}
	vector_each(step, &cfg->instructions) {
		if (!map_get(&targets, step->vaddr) && !cfg_runs_into(cfg, step))
			vector_push(&flow->cases, step);
	}
}

static void solve(struct address_flow *flow)
{
	const struct cfg *cfg = flow->cfg;

	if (cfg->has_hidden_targets)
		find_cases(flow);
	flow_to(flow, cfg_at(cfg, cfg->entry_vaddr),
		&(struct holders){ true,
				   .registers = REGISTER_BIT(llvm_results.address_register) });
	while (flow->pending.count) {
		const struct instruction *step = flow->pending.items[--flow->pending.count];
		struct holders after = execute(cfg, step, *holders_at(flow, step));

		for (size_t i = 0;
		     step->flow == FLOW_JUMP && step->is_indirect && i < flow->cases.count; i++)
			flow_to(flow, flow->cases.items[i], &after);
		if (step->flow == FLOW_JUMP || step->flow == FLOW_BRANCH)
			flow_to(flow, cfg_at(cfg, step->target), &after);
		if (cfg_after(cfg, step) && cfg_runs_into(cfg, step + 1))
			flow_to(flow, step + 1, &after);
	}
	vector_free(&flow->pending);
	vector_free(&flow->cases);
}

static void note_use(const struct cfg *cfg, const struct instruction *step,
		     const struct holders *holders, struct address_use *use)
{
	struct effects effects = effects_of(cfg, step);

	use->is_stored_through |= effects.writes_memory && effects.has_address &&
				  !effects.stack_change &&
				  in_register(holders, effects.address.reg);
	for (int i = 0; step->flow == FLOW_CALL && i < arch.argument_count; i++)
		use->is_passed_on |= in_register(holders, arch.argument_registers[i]);
}

struct address_use result_address_use(const struct cfg *function)
{
	AUTO(free)
	struct holders *before =
		memory_zeroed((function->instructions.count + 1) * sizeof(*before));
	struct address_flow flow = { .cfg = function, .before = before };
	struct address_use use = { .is_returned = function->exits.count > 0 };

	use.is_kept = use.is_returned;
	solve(&flow);
	vector_each(step, &function->instructions) {
		use.is_kept &= !(effects_of(function, step).written &
				 REGISTER_BIT(llvm_results.address_register));
		if (holders_at(&flow, step)->registers)
			note_use(function, step, holders_at(&flow, step), &use);
	}
	vector_each(exit, &function->exits) {
		const struct holders *holders = holders_at(&flow, cfg_at(function, exit->vaddr));

		if (exit->kind == EXIT_RETURN) {
			use.is_returned &= in_register(holders, arch.result_register);
		} else {
			use.is_returned = use.is_kept = false;
			use.is_passed_on |= in_register(holders, llvm_results.address_register);
		}
	}
	return use;
}

bool result_address_in_frame(const struct cfg *caller, const struct instruction *call,
			     int64_t *offset)
{
	const struct instruction *step = call;
	int reg = llvm_results.address_register;

	*offset = 0;
	for (int i = 0; call->flow == FLOW_CALL && i < MAX_STEPS_BACK; i++) {
		if (cfg_is_target(caller, step) || !cfg_runs_into(caller, step))
			return false;
		step--;

		struct effects effects = effects_of(caller, step);
		struct assignment set;

		if (effects.written & REGISTER_BIT(arch.stack_register))
			return false;
		*offset -= effects.stack_change;
		if (!(effects.written & REGISTER_BIT(reg)))
			continue;
		if (!arch_assignment(cfg_code(caller, step), step->length, &set) ||
		    set.from.is_memory || set.from.reg == NO_REGISTER)
			return false;
		*offset += set.from.offset;
		reg = set.from.reg;
		if (reg == arch.stack_register)
			return *offset >= 0;
	}
	return false;
}
