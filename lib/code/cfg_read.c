// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Instructions are found by following the flow from the entry, not by decoding straight through:
 * hand-written code has data among its instructions, and a breakpoint in data changes results.
 * What the flow does not reach is decoded only where a jump table or the unwinder may lead there.
 */
#include "code/cfg.h"

#include <inttypes.h>
#include <sys/param.h>

#include "binary/imports.h"
#include "binary/symbols.h"
#include "code/code_parts.h"
#include "code/frame_height.h"
#include "code/indirect_jump.h"
#include "code/jump_table.h"
#include "code/retpoline.h"
#include "code/unsafe_sequences.h"

enum {
	MAX_PART_SIZE = 64 << 20,
	MAX_PARTS = 4096, /* with basic-block sections, each block is one */
	USUAL_PENDING = 32,
	USUAL_INSTRUCTION_SIZE = 4,
};

struct cfg_builder {
	struct cfg *cfg;
	VECTOR(uint64_t) pending;
	bool has_gaps;
	struct error *err;
};

static bool decode_at(const struct cfg_part *part, uint64_t vaddr, struct instruction *out)
{
	return arch_decode(part->code + (vaddr - part->vaddrs.start), part->vaddrs.end - vaddr,
			   vaddr, out);
}

static bool add_part(struct cfg_builder *builder, struct range vaddrs)
{
	struct cfg *cfg = builder->cfg;
	size_t size = vaddrs.end - vaddrs.start;

	if (size > MAX_PART_SIZE || cfg->parts.count == MAX_PARTS)
		return fail(builder->err, "its code is too large or too scattered");
	vector_push(&cfg->parts, { vaddrs, memory_zeroed(size), memory_zeroed(size), false });
	return binary_read(cfg->binary, vaddrs.start, vector_last(&cfg->parts)->code, size) ||
	       fail(builder->err, "its code cannot be read");
}

static void add_target(struct cfg_builder *builder, uint64_t vaddr)
{
	*code_parts_mark(code_parts_at(builder->cfg, vaddr), vaddr) |= MARK_TARGET;
	vector_push(&builder->pending, vaddr);
}

/* To avoid a processor's erratum, a linker moves an instruction out, with jumps there and back. */
static bool is_detour(const struct cfg *cfg, const struct cfg_exit *exit, struct range *out)
{
	size_t size = arch.instruction_size;
	uint8_t code[2 * MAX_INSTRUCTION_SIZE];
	struct instruction moved, back;

	*out = (struct range){ exit->target, exit->target + 2 * size };
	return size && code_parts_at(cfg, exit->vaddr + size) &&
	       binary_read(cfg->binary, exit->target, code, 2 * size) &&
	       arch_decode(code, size, exit->target, &moved) && moved.flow == FLOW_NEXT &&
	       arch_decode(code + size, size, exit->target + size, &back) &&
	       back.flow == FLOW_JUMP && back.target == exit->vaddr + size;
}

/* Control goes to exit.target: more of this function, or a way out of it. */
static bool follow(struct cfg_builder *builder, struct cfg_exit exit)
{
	struct cfg *cfg = builder->cfg;
	struct binary *binary = cfg->binary;
	const struct import *import;
	struct range extent;
	struct thunk thunk;
	bool is_moved = !code_parts_at(cfg, exit.target) && is_detour(cfg, &exit, &extent);

	if (exit.target == cfg->entry_vaddr) {
		exit.kind = EXIT_LOOP;
	} else if (code_parts_at(cfg, exit.target)) {
		add_target(builder, exit.target);
		return true;
	} else if (retpoline_read(cfg, exit.target, &thunk)) {
		retpoline_add_exit(cfg, exit, thunk);
		return true;
	} else if ((import = imports_by_stub(binary, exit.target))) {
		exit.kind = EXIT_INDIRECT;
		exit.pointer =
			(struct operand){ NO_REGISTER, (int64_t)import->slot_vaddr, true, false };
	} else if (!is_moved && !symbols_extent(binary, exit.target, &extent)) {
		exit.kind = EXIT_INDIRECT;
		exit.pointer.is_indexed = true;
	} else if (!is_moved && extent.start == exit.target &&
		   code_is_call_target(binary, exit.target)) {
		exit.kind = EXIT_TAIL;
	} else {
		if (!add_part(builder, extent))
			return false;
		add_target(builder, exit.target);
		return true;
	}
	vector_push(&cfg->exits, exit);
	return true;
}

/*
 * The part ends with no jump: after a call that never returns, or to run into what is next, as
 * where a linker has deleted the jump from one basic-block section to the next.
 */
static bool fall_off(struct cfg_builder *builder, const struct instruction *last, uint64_t end)
{
	if ((last->flow == FLOW_CALL || last->flow == FLOW_SYSTEM) &&
	    !code_parts_is_own_cold(builder->cfg,
				    code_parts_skip_padding(builder->cfg->binary, end)))
		return true;

	struct cfg_exit exit = {
		.vaddr = last->vaddr,
		.condition = last->condition,
		.is_fall = true,
		.target = code_parts_skip_padding(builder->cfg->binary, end),
	};

	exit.condition.is_negated = true;
	return follow(builder, exit);
}

static bool is_inner_call(const struct cfg *cfg, const struct instruction *call)
{
	struct range part = code_parts_at(cfg, call->vaddr)->vaddrs;

	return call->target > part.start && call->target < part.end &&
	       call->target != call->vaddr + call->length && call->target != cfg->entry_vaddr &&
	       !symbols_at(cfg->binary, call->target).count;
}

static void mark_as_data(const struct cfg *cfg, uint64_t start, uint64_t end)
{
	const struct cfg_part *part = code_parts_at(cfg, start);

	for (uint64_t at = start; part && at < MIN(end, part->vaddrs.end); at++)
		*code_parts_mark(part, at) |= MARK_DATA;
}

/* Only a retpoline is understood. The step becomes the instruction that it stands for. */
static bool note_inner_call(struct cfg_builder *builder, struct instruction *step)
{
	struct cfg *cfg = builder->cfg;
	struct thunk thunk;

	if (retpoline_read(cfg, step->target, &thunk) && thunk.target_register != NO_REGISTER) {
		mark_as_data(cfg, step->target, step->target + thunk.size);
	} else if (retpoline_read(cfg, step->vaddr, &thunk) && !retpoline_is_named(cfg)) {
		mark_as_data(cfg, step->vaddr + step->length, step->vaddr + thunk.size);
		retpoline_add_exit(cfg, (struct cfg_exit){ .vaddr = step->vaddr }, thunk);
		step->flow = thunk.target_register == NO_REGISTER ? FLOW_RETURN : FLOW_JUMP;
	} else {
		return fail(builder->err, "it calls into its own body, as a retpoline does");
	}
	step->target = 0;
	return true;
}

static bool note_flow(struct cfg_builder *builder, struct instruction *step)
{
	struct cfg *cfg = builder->cfg;
	struct cfg_exit exit = { .vaddr = step->vaddr,
				 .condition = step->condition,
				 .target = step->target };

	if (step->flow == FLOW_RETURN) {
		vector_push(&cfg->exits, exit);
	} else if (step->flow == FLOW_JUMP && step->is_indirect) {
		exit.kind = EXIT_INDIRECT;
		exit.pointer = cfg_effects(cfg, step).target;
		vector_push(&cfg->exits, exit);
		cfg->has_hidden_targets |=
			exit.pointer.reg != NO_REGISTER || exit.pointer.is_indexed;
	} else if (step->flow == FLOW_JUMP || step->flow == FLOW_BRANCH) {
		return follow(builder, exit);
	} else if (step->flow == FLOW_CALL && is_inner_call(cfg, step)) {
		return note_inner_call(builder, step);
	}
	return true;
}

/* A table of unknown size is taken to go on up to the next known instruction. */
static void mark_data(const struct cfg *cfg, const struct instruction *user)
{
	uint64_t start = user->vaddr + user->data_distance;
	const struct cfg_part *part = user->data_size ? code_parts_at(cfg, start) : NULL;
	bool is_table = user->data_size == UNKNOWN_DATA_SIZE;

	for (uint64_t at = start; part && at < part->vaddrs.end; at++) {
		if (is_table ? *code_parts_mark(part, at) : at - start == user->data_size)
			break;
		*code_parts_mark(part, at) |= MARK_DATA;
	}
}

static bool walk_from(struct cfg_builder *builder, uint64_t vaddr)
{
	/* A copy, because following a jump can move the parts. */
	struct cfg_part part = *code_parts_at(builder->cfg, vaddr);
	struct instruction step, last = { 0 };

	for (; vaddr < part.vaddrs.end; vaddr += step.length) {
		if (*code_parts_mark(&part, vaddr) & MARK_START)
			return true;
		if (!decode_at(&part, vaddr, &step))
			return fail(builder->err, "the code at %#" PRIx64 " cannot be decoded",
				    vaddr);
		*code_parts_mark(&part, vaddr) |= MARK_START;
		for (int i = 1; i < step.length; i++)
			*code_parts_mark(&part, vaddr + i) |= MARK_INSIDE;
		if (!note_flow(builder, &step))
			return false;
		vector_push(&builder->cfg->instructions, step);
		if (step.flow == FLOW_JUMP || step.flow == FLOW_RETURN || step.flow == FLOW_STOP)
			return true;
		if (!step.is_nop || !last.length)
			last = step;
	}
	return fall_off(builder, &last, vaddr);
}

static bool walk_pending(struct cfg_builder *builder)
{
	const struct cfg *cfg = builder->cfg;
	size_t known = cfg->instructions.count;

	while (builder->pending.count) {
		if (!walk_from(builder, builder->pending.items[--builder->pending.count]))
			return false;
	}
	for (size_t i = known; i < cfg->instructions.count; i++)
		mark_data(cfg, &cfg->instructions.items[i]);
	return true;
}

static bool walk_gaps(struct cfg_builder *builder, struct cfg_part part)
{
	struct instruction step;

	for (uint64_t vaddr = part.vaddrs.start; vaddr < part.vaddrs.end; vaddr++) {
		if (*code_parts_mark(&part, vaddr) & (MARK_START | MARK_INSIDE | MARK_DATA))
			continue;
		if (decode_at(&part, vaddr, &step) &&
		    (step.is_nop || step.flow == FLOW_SYSTEM || step.flow == FLOW_STOP)) {
			vaddr += step.length - 1;
			continue;
		}
		builder->has_gaps = true;
		add_target(builder, vaddr);
		if (!walk_pending(builder))
			return false;
	}
	return true;
}

/* A table or the unwinder can lead straight to a cold part, so that no jump gives it away. */
static bool add_cold_parts(struct cfg_builder *builder)
{
	struct binary *binary = builder->cfg->binary;
	struct symbols aliases = symbols_at(binary, builder->cfg->entry_vaddr);

	vector_each(alias, &aliases) {
		for (struct symbol *cold = NULL; (cold = symbols_next_cold(binary, alias, cold));) {
			struct range vaddrs = { cold->vaddr, cold->vaddr + cold->size };

			if (cold->size && !code_parts_at(builder->cfg, cold->vaddr) &&
			    !add_part(builder, vaddrs))
				return false;
		}
	}
	return true;
}

static bool add_table_parts(struct cfg_builder *builder)
{
	AUTO(vector_free) range_vector found = { 0 };

	if (builder->cfg->has_hidden_targets)
		jump_table_find_parts(builder->cfg, &found);
	vector_each(vaddrs, &found) {
		if (!code_parts_at(builder->cfg, vaddrs->start) && !add_part(builder, *vaddrs))
			return false;
		code_parts_at(builder->cfg, vaddrs->start)->is_own = true;
	}
	return true;
}

static bool walk_hidden_code(struct cfg_builder *builder)
{
	struct cfg *cfg = builder->cfg;

	if (!cfg->has_hidden_targets && !code_parts_have_handlers(cfg) && !cfg->binary->is_go)
		return true;
	if (!walk_gaps(builder, cfg->parts.items[0]) || !add_cold_parts(builder) ||
	    !add_table_parts(builder))
		return false;
	for (size_t i = 1; i < cfg->parts.count; i++) {
		struct cfg_part part = cfg->parts.items[i];
		bool is_own = part.is_own || !code_is_call_target(cfg->binary, part.vaddrs.start);

		if (is_own && !walk_gaps(builder, part))
			return false;
	}
	return true;
}

/* Instructions that were decoded one after another. */
struct decoded_run {
	const struct instruction *first;
	size_t count;
};

static int compare_instructions(const void *left, const void *right)
{
	const struct instruction *a = left, *b = right;

	return ORDER(a->vaddr, b->vaddr);
}

static int compare_runs(const void *left, const void *right)
{
	return compare_instructions(((const struct decoded_run *)left)->first,
				    ((const struct decoded_run *)right)->first);
}

/* There are far fewer runs than instructions, and sorting those is enough unless some overlap. */
static void sort_instructions(struct cfg *cfg)
{
	AUTO(vector_free) VECTOR(struct decoded_run) runs = { 0 };
	typeof(cfg->instructions) sorted = { 0 };
	bool is_sorted = true;

	vector_each(step, &cfg->instructions) {
		if (!runs.count || step[-1].vaddr + step[-1].length != step->vaddr)
			vector_push(&runs, { step, 0 });
		vector_last(&runs)->count++;
	}
	if (runs.count < 2)
		return;
	vector_sort(&runs, compare_runs);
	sorted.capacity = cfg->instructions.count;
	sorted.items = memory_resize(NULL, sorted.capacity, sizeof(*sorted.items));
	vector_each(run, &runs) {
		is_sorted &= run == runs.items ||
			     run[-1].first[run[-1].count - 1].vaddr < run->first->vaddr;
		memcpy(sorted.items + sorted.count, run->first, run->count * sizeof(*sorted.items));
		sorted.count += run->count;
	}
	vector_free(&cfg->instructions);
	cfg->instructions = sorted;
	if (!is_sorted)
		vector_sort(&cfg->instructions, compare_instructions);
}

static void finish(struct cfg *cfg, bool has_gaps)
{
	size_t kept = 0;

	sort_instructions(cfg);
	vector_each(step, &cfg->instructions) {
		uint8_t mark = *code_parts_mark(code_parts_at(cfg, step->vaddr), step->vaddr);

		if (mark & (MARK_INSIDE | MARK_DATA)) {
			step->uprobe_cost = UPROBE_REFUSED;
			step->is_unpatchable = true;
			step->refusal = mark & MARK_DATA ? "what is also read as data"
							 : "the middle of another instruction";
		}
	}
	cfg->has_hidden_targets &= has_gaps;
	vector_each(exit, &cfg->exits) {
		const struct instruction *jump = cfg_at(cfg, exit->vaddr);

		if (jump->flow == FLOW_JUMP && jump->is_indirect &&
		    indirect_jump_stays_inside(cfg, jump, has_gaps))
			cfg->has_hidden_targets = true;
		else
			cfg->exits.items[kept++] = *exit;
	}
	cfg->exits.count = kept;
	unsafe_sequences_refuse(cfg);
}

bool cfg_read(struct binary *binary, uint64_t entry_vaddr, struct cfg *out, struct error *err)
{
	struct cfg_builder builder = { .cfg = out, .err = err };
	struct range extent;

	*out = (struct cfg){ .binary = binary, .entry_vaddr = entry_vaddr };
	if (!symbols_extent(binary, entry_vaddr, &extent))
		return fail(err, "its bounds are not known");
	vector_push(&builder.pending, entry_vaddr);
	vector_reserve(&builder.pending, USUAL_PENDING);
	vector_reserve(&out->instructions,
		       MIN(extent.end - extent.start, MAX_PART_SIZE) / USUAL_INSTRUCTION_SIZE);

	bool is_read =
		add_part(&builder, extent) && walk_pending(&builder) && walk_hidden_code(&builder);

	vector_free(&builder.pending);
	if (is_read)
		finish(out, builder.has_gaps);
	return is_read;
}
