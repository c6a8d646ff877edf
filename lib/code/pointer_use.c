// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Of the paths to an instruction, one is followed that has overwritten something, and one that has
 * not. So a path that keeps the memory may be missed, which errs towards saying that none does.
 */
#include "code/pointer_use.h"

#include <sys/param.h>

#include "arch/convention.h"
#include "arch/prologue.h"
#include "arch/register_use.h"
#include "base/map.h"
#include "base/text.h"

enum {
	MAX_CALLEES = 4,
};

struct pointer_path {
	const struct instruction *next;
	uint64_t holders;		    /* the REGISTER_BITs that point into the memory */
	int64_t offsets[GENERAL_REGISTERS]; /* and where */
	uint64_t unset;			    /* the holder that has been one since the entry, or 0 */
	struct operand slot, frame_slot;    /* the argument on the stack, by either base register */
	bool is_read[POINTER_BYTES];
	bool has_overwritten;
};

struct pointer_walk {
	uint64_t size;
	struct pointer_reads *seen;
	unsigned callees;
	bool reads;   /* on some path, or lets the pointer escape */
	bool is_used; /* to store through, or in a comparison */
	bool overwrites;
	bool keeps; /* some path ends without having overwritten anything */
};

static bool is_holder(const struct pointer_path *path, int reg)
{
	return reg != NO_REGISTER && reg < GENERAL_REGISTERS && path->holders & REGISTER_BIT(reg);
}

static void note_access(struct pointer_walk *walk, struct pointer_path *path, int64_t offset,
			uint64_t size, bool is_read)
{
	for (uint64_t at = offset; at < MIN(offset + size, walk->size); at++) {
		bool *was_read = &path->is_read[MIN(at, POINTER_BYTES - 1)];

		*was_read |= is_read;
		walk->seen->is_read[was_read - path->is_read] |= is_read;
		path->has_overwritten |= !*was_read;
	}
	walk->overwrites |= path->has_overwritten;
}

static bool is_slot(struct operand operand, struct operand slot)
{
	return slot.is_memory && operand.is_memory && operand.reg == slot.reg &&
	       operand.offset == slot.offset;
}

/* Returns whether it makes a holder. */
static bool note_assignment(struct pointer_path *path, uint64_t holders_before,
			    struct assignment set)
{
	struct operand from = set.from;
	bool is_argument = is_slot(from, path->slot) || is_slot(from, path->frame_slot);

	if (set.to.is_memory || set.to.reg == NO_REGISTER || set.to.reg >= GENERAL_REGISTERS ||
	    from.reg == NO_REGISTER || from.reg >= GENERAL_REGISTERS)
		return false;
	if (!from.is_memory && from.reg == arch.stack_register && set.to.reg == arch.frame_register)
		path->frame_slot = (struct operand){ set.to.reg, path->slot.offset - from.offset,
						     .is_memory = path->slot.is_memory };
	if (!is_argument && (from.is_memory || !(holders_before & REGISTER_BIT(from.reg))))
		return false;
	path->holders |= REGISTER_BIT(set.to.reg);
	path->offsets[set.to.reg] = is_argument ? 0 : path->offsets[from.reg] + from.offset;
	return true;
}

static bool names_slot(const struct effects *effects, struct operand slot)
{
	return slot.is_memory && effects->has_address && effects->address.reg == slot.reg &&
	       (uint64_t)(slot.offset - effects->address.offset) < effects->memory_size;
}

static bool reads_any(const struct cfg *cfg, const struct instruction *step, uint64_t registers)
{
	enum result_use use;

	for (; registers; registers &= registers - 1) {
		if (arch_touches_register(cfg_code(cfg, step), step->length,
					  __builtin_ctzll(registers), &use) &&
		    use == RESULT_READ)
			return true;
	}
	return false;
}

static void execute(struct pointer_walk *walk, struct pointer_path *path, const struct cfg *cfg,
		    const struct instruction *step)
{
	struct effects effects = cfg_effects(cfg, step);
	struct operand address = effects.address;
	uint64_t before = path->holders, others = before;
	bool writes = effects.written & ~REGISTER_BIT(arch.flags_register) ||
		      effects.writes_memory || effects.writes_floats;
	struct assignment set;

	if (effects.has_address && address.is_memory && is_holder(path, address.reg)) {
		others &= ~REGISTER_BIT(address.reg);
		walk->reads |= effects.reads_memory;
		walk->is_used = true;
		if (!address.is_indexed)
			note_access(walk, path, path->offsets[address.reg] + address.offset,
				    effects.memory_size, effects.reads_memory);
		else
			walk->seen->escapes |= effects.reads_memory;
	}
	path->holders &= ~effects.written;
	path->unset &= ~effects.written;
	/* Comparing the pointer does not let it escape, but any other use may. */
	if (!(arch_assignment(cfg_code(cfg, step), step->length, &set) &&
	      note_assignment(path, before, set)) &&
	    !walk->seen->escapes &&
	    (reads_any(cfg, step, others) || names_slot(&effects, path->slot) ||
	     names_slot(&effects, path->frame_slot))) {
		walk->reads |= writes;
		walk->seen->escapes |= writes;
		walk->is_used = true;
	}
	path->slot.offset -= effects.stack_change;
}

static void walk_function(struct pointer_walk *walk, const struct cfg *cfg,
			  struct pointer_path first);

/* Returns whether the callee is taken to read the memory, after which LLVM infers no more. */
static bool walk_call(struct pointer_walk *walk, struct pointer_path *path, const struct cfg *cfg,
		      const struct instruction *call)
{
	AUTO(cfg_free) struct cfg callee = { 0 };
	struct pointer_path inner = *path;
	int first = arch.argument_registers[0];
	struct error unused;

	inner.holders = 0;
	inner.slot.is_memory = inner.frame_slot.is_memory = false;
	for (int i = 0; i < arch.argument_count; i++)
		inner.holders |= path->holders & REGISTER_BIT(arch.argument_registers[i]);
	if (!inner.holders)
		return false;
	if (is_holder(path, first) &&
	    text_in_list(cfg_callee_name(cfg, call) ?: "?", "memcpy memmove memset")) {
		note_access(walk, path, path->offsets[first], 1, false);
		return false;
	}
	/* A register that has not been set for an unknown callee may be no argument. */
	if (call->is_indirect || ++walk->callees > MAX_CALLEES ||
	    !cfg_read(cfg->binary, call->target, &callee, &unused)) {
		uint64_t passed = inner.holders & ~path->unset;
		bool may_free =
			call->is_indirect && is_holder(path, first) && !path->offsets[first];

		walk->reads = true;
		walk->seen->may_be_freed |= may_free;
		walk->seen->escapes |= !!(passed & ~(may_free ? REGISTER_BIT(first) : 0));
		return passed;
	}

	struct pointer_walk within = { walk->size, walk->seen, .callees = walk->callees };

	walk_function(&within, &callee, inner);
	walk->callees = within.callees;
	walk->reads |= within.reads;
	walk->is_used |= within.is_used;
	walk->overwrites |= within.overwrites;
	path->has_overwritten |= within.overwrites && !within.keeps;
	return within.reads && within.keeps;
}

/* Moves on by one instruction. Returns false where the path ends. */
static bool walk_step(struct pointer_walk *walk, struct pointer_path *path, const struct cfg *cfg)
{
	const struct instruction *step = path->next, *after = cfg_after(cfg, step);
	const struct instruction *target = step->target ? cfg_at(cfg, step->target) : NULL;
	bool is_switch = step->flow == FLOW_JUMP && step->is_indirect && cfg->has_hidden_targets;
	bool ends = step->flow == FLOW_RETURN || (step->flow == FLOW_JUMP && !target && !is_switch);

	if (step->flow == FLOW_CALL || (step->flow == FLOW_JUMP && ends)) {
		walk->keeps |= walk_call(walk, path, cfg, step) && !path->has_overwritten;
		path->holders &= llvm_results.preserved;
	} else {
		execute(walk, path, cfg, step);
	}
	if (step->flow == FLOW_RETURN && is_holder(path, arch.result_register))
		walk->reads = walk->seen->escapes = true;
	if (ends) {
		walk->keeps |= !path->has_overwritten;
		return false;
	}
	if (step->flow == FLOW_JUMP)
		path->next = target;
	else
		path->next = after && cfg_runs_into(cfg, after) ? after : NULL;
	return path->next;
}

typedef VECTOR(struct pointer_path) pointer_path_vector;

/* A jump table is taken to lead to whatever the code before does not run into. */
static void add_branches(const struct cfg *cfg, struct pointer_path path, bool *has_switched,
			 pointer_path_vector *out)
{
	const struct instruction *step = path.next;

	if (step->flow == FLOW_BRANCH) {
		path.next = cfg_at(cfg, step->target);
		vector_push(out, path);
	}
	if (step->flow != FLOW_JUMP || !step->is_indirect || !cfg->has_hidden_targets ||
	    *has_switched)
		return;
	*has_switched = true;
	vector_each(other, &cfg->instructions) {
		path.next = other;
		if (!cfg_runs_into(cfg, other))
			vector_push(out, path);
	}
}

static void walk_function(struct pointer_walk *walk, const struct cfg *cfg,
			  struct pointer_path first)
{
	bool has_switched = false;
	AUTO(vector_free) pointer_path_vector pending = { 0 };
	AUTO(map_free) struct map seen = { 0 };

	first.unset = first.holders;
	first.next = cfg_at(cfg, cfg->entry_vaddr);
	vector_push(&pending, first);
	while (pending.count && !(walk->seen->escapes && walk->keeps)) {
		struct pointer_path path = pending.items[--pending.count];

		for (bool goes_on = path.next;
		     goes_on && map_add(&seen, 2 * path.next->vaddr + path.has_overwritten);) {
			add_branches(cfg, path, &has_switched, &pending);
			goes_on = walk_step(walk, &path, cfg);
		}
	}
}

enum pointer_use pointer_use_of(const struct cfg *function, struct operand pointer, uint64_t size,
				struct pointer_reads *out)
{
	struct pointer_walk walk = { size, .seen = out };
	struct pointer_path first = { .holders = pointer.is_memory ? 0 : REGISTER_BIT(pointer.reg),
				      .slot = pointer };

	*out = (struct pointer_reads){ 0 };
	walk_function(&walk, function, first);
	/* An empty asm uses it unseen. What is really unused, LLVM does not describe. */
	if (!walk.reads && (walk.is_used || walk.overwrites))
		return POINTER_NEVER_READS;
	return walk.overwrites && !walk.keeps ? POINTER_INITIALISES : POINTER_KEEPS;
}
