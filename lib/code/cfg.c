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
#include "code/indirect_jump.h"
#include "code/jump_table.h"
#include "code/retpoline.h"
#include "code/unsafe_sequences.h"

enum {
	LARGEST_PART = 64 << 20,
	MOST_PARTS = 4096, /* with basic-block sections, each block is one */
};

enum {
	MARK_START = 1,
	MARK_INSIDE = 2,
	MARK_TARGET = 4,
	MARK_DATA = 8
};

struct walk {
	struct body *body;
	VECTOR(uint64_t) pending;
	bool has_gaps;
	struct error *err;
};

static struct body_part *part_at(const struct body *body, uint64_t vaddr)
{
	vector_each(part, &body->parts) {
		if (range_has(part->vaddrs, vaddr))
			return part;
	}
	return NULL;
}

static uint8_t *mark_at(const struct body_part *part, uint64_t vaddr)
{
	return &part->marks[vaddr - part->vaddrs.start];
}

static bool decode_at(const struct body_part *part, uint64_t vaddr, struct instruction *out)
{
	return arch_decode(part->code + (vaddr - part->vaddrs.start), part->vaddrs.end - vaddr,
			   vaddr, out);
}

static bool add_part(struct walk *walk, struct range vaddrs)
{
	struct body *body = walk->body;
	size_t size = vaddrs.end - vaddrs.start;

	if (size > LARGEST_PART || body->parts.count == MOST_PARTS)
		return fail(walk->err, "its code is too large or too scattered");
	vector_push(&body->parts, { vaddrs, memory_zeroed(size), memory_zeroed(size), false });
	return binary_read(body->binary, vaddrs.start, vector_last(&body->parts)->code, size) ||
	       fail(walk->err, "its code cannot be read");
}

static void add_target(struct walk *walk, uint64_t vaddr)
{
	*mark_at(part_at(walk->body, vaddr), vaddr) |= MARK_TARGET;
	vector_push(&walk->pending, vaddr);
}

/* To avoid a processor's erratum, a linker moves an instruction out, with jumps there and back. */
static bool is_detour(const struct body *body, const struct body_exit *exit, struct range *out)
{
	size_t size = arch.instruction_size;
	uint8_t code[2 * LONGEST_INSTRUCTION];
	struct instruction moved, back;

	*out = (struct range){ exit->target, exit->target + 2 * size };
	return size && part_at(body, exit->vaddr + size) &&
	       binary_read(body->binary, exit->target, code, 2 * size) &&
	       arch_decode(code, size, exit->target, &moved) && moved.flow == FLOW_NEXT &&
	       arch_decode(code + size, size, exit->target + size, &back) &&
	       back.flow == FLOW_JUMP && back.target == exit->vaddr + size;
}

/* Control goes to exit.target: more of this function, or a way out of it. */
static bool follow(struct walk *walk, struct body_exit exit)
{
	struct body *body = walk->body;
	struct binary *binary = body->binary;
	const struct import *import;
	struct range extent;
	struct thunk thunk;
	bool is_moved = !part_at(body, exit.target) && is_detour(body, &exit, &extent);

	if (exit.target == body->entry_vaddr) {
		exit.kind = EXIT_LOOP;
	} else if (part_at(body, exit.target)) {
		add_target(walk, exit.target);
		return true;
	} else if (thunks_read(body, exit.target, &thunk)) {
		thunks_add_exit(body, exit, thunk);
		return true;
	} else if ((import = imports_by_stub(binary, exit.target))) {
		exit.kind = EXIT_COMPUTED;
		exit.pointer =
			(struct operand){ NO_REGISTER, (int64_t)import->slot_vaddr, true, false };
	} else if (!is_moved && !symbols_extent(binary, exit.target, &extent)) {
		exit.kind = EXIT_COMPUTED;
		exit.pointer.is_indexed = true;
	} else if (!is_moved && extent.start == exit.target &&
		   symbols_is_call_target(binary, exit.target)) {
		exit.kind = EXIT_TAIL;
	} else {
		if (!add_part(walk, extent))
			return false;
		add_target(walk, exit.target);
		return true;
	}
	vector_push(&body->exits, exit);
	return true;
}

/*
 * The part ends with no jump: after a call that never returns, or to run into what is next, as
 * where a linker has deleted the jump from one basic-block section to the next.
 */
static bool fall_off(struct walk *walk, const struct instruction *last, uint64_t end)
{
	if ((last->flow == FLOW_CALL || last->flow == FLOW_SYSTEM) &&
	    !parts_is_own_cold(walk->body, parts_skip_padding(walk->body->binary, end)))
		return true;

	struct body_exit exit = {
		.vaddr = last->vaddr,
		.condition = last->condition,
		.is_fall = true,
		.target = parts_skip_padding(walk->body->binary, end),
	};

	exit.condition.is_negated = true;
	return follow(walk, exit);
}

static bool is_inner_call(const struct body *body, const struct instruction *call)
{
	struct range part = part_at(body, call->vaddr)->vaddrs;

	return call->target > part.start && call->target < part.end &&
	       call->target != call->vaddr + call->length && call->target != body->entry_vaddr &&
	       !symbols_at(body->binary, call->target).count;
}

static void mark_as_data(const struct body *body, uint64_t start, uint64_t end)
{
	const struct body_part *part = part_at(body, start);

	for (uint64_t at = start; part && at < MIN(end, part->vaddrs.end); at++)
		*mark_at(part, at) |= MARK_DATA;
}

/* Only a retpoline is understood. The step becomes the instruction that it stands for. */
static bool note_inner_call(struct walk *walk, struct instruction *step)
{
	struct body *body = walk->body;
	struct thunk thunk;

	if (thunks_read(body, step->target, &thunk) && thunk.target_register != NO_REGISTER) {
		mark_as_data(body, step->target, step->target + thunk.size);
	} else if (thunks_read(body, step->vaddr, &thunk) && !thunks_is_named(body)) {
		mark_as_data(body, step->vaddr + step->length, step->vaddr + thunk.size);
		thunks_add_exit(body, (struct body_exit){ .vaddr = step->vaddr }, thunk);
		step->flow = thunk.target_register == NO_REGISTER ? FLOW_RETURN : FLOW_JUMP;
	} else {
		return fail(walk->err, "it calls into its own body, as a retpoline does");
	}
	step->target = 0;
	return true;
}

static bool note_flow(struct walk *walk, struct instruction *step)
{
	struct body *body = walk->body;
	struct body_exit exit = { .vaddr = step->vaddr,
				  .condition = step->condition,
				  .target = step->target };

	if (step->flow == FLOW_RETURN) {
		vector_push(&body->exits, exit);
	} else if (step->flow == FLOW_JUMP && step->is_indirect) {
		exit.kind = EXIT_COMPUTED;
		exit.pointer = body_effects(body, step).target;
		vector_push(&body->exits, exit);
		body->has_hidden_targets |=
			exit.pointer.reg != NO_REGISTER || exit.pointer.is_indexed;
	} else if (step->flow == FLOW_JUMP || step->flow == FLOW_BRANCH) {
		return follow(walk, exit);
	} else if (step->flow == FLOW_CALL && is_inner_call(body, step)) {
		return note_inner_call(walk, step);
	}
	return true;
}

/* A table of unknown size is taken to go on up to the next known instruction. */
static void mark_data(const struct body *body, const struct instruction *user)
{
	uint64_t start = user->vaddr + user->data_distance;
	const struct body_part *part = user->data_size ? part_at(body, start) : NULL;
	bool is_table = user->data_size == UNKNOWN_DATA_SIZE;

	for (uint64_t at = start; part && at < part->vaddrs.end; at++) {
		if (is_table ? *mark_at(part, at) : at - start == user->data_size)
			break;
		*mark_at(part, at) |= MARK_DATA;
	}
}

static bool walk_from(struct walk *walk, uint64_t vaddr)
{
	/* A copy, because following a jump can move the parts. */
	struct body_part part = *part_at(walk->body, vaddr);
	struct instruction step, last = { 0 };

	for (; vaddr < part.vaddrs.end; vaddr += step.length) {
		if (*mark_at(&part, vaddr) & MARK_START)
			return true;
		if (!decode_at(&part, vaddr, &step))
			return fail(walk->err, "the code at %#" PRIx64 " cannot be decoded", vaddr);
		*mark_at(&part, vaddr) |= MARK_START;
		for (int i = 1; i < step.length; i++)
			*mark_at(&part, vaddr + i) |= MARK_INSIDE;
		if (!note_flow(walk, &step))
			return false;
		vector_push(&walk->body->instructions, step);
		if (step.flow == FLOW_JUMP || step.flow == FLOW_RETURN || step.flow == FLOW_STOP)
			return true;
		if (!step.is_nop || !last.length)
			last = step;
	}
	return fall_off(walk, &last, vaddr);
}

static bool walk_pending(struct walk *walk)
{
	const struct body *body = walk->body;
	size_t known = body->instructions.count;

	while (walk->pending.count) {
		if (!walk_from(walk, walk->pending.items[--walk->pending.count]))
			return false;
	}
	for (size_t i = known; i < body->instructions.count; i++)
		mark_data(body, &body->instructions.items[i]);
	return true;
}

static bool walk_gaps(struct walk *walk, struct body_part part)
{
	struct instruction step;

	for (uint64_t vaddr = part.vaddrs.start; vaddr < part.vaddrs.end; vaddr++) {
		if (*mark_at(&part, vaddr) & (MARK_START | MARK_INSIDE | MARK_DATA))
			continue;
		if (decode_at(&part, vaddr, &step) &&
		    (step.is_nop || step.flow == FLOW_SYSTEM || step.flow == FLOW_STOP)) {
			vaddr += step.length - 1;
			continue;
		}
		walk->has_gaps = true;
		add_target(walk, vaddr);
		if (!walk_pending(walk))
			return false;
	}
	return true;
}

/* A table or the unwinder can lead straight to a cold part, so that no jump gives it away. */
static bool add_cold_parts(struct walk *walk)
{
	struct binary *binary = walk->body->binary;
	struct symbols aliases = symbols_at(binary, walk->body->entry_vaddr);

	vector_each(alias, &aliases) {
		for (struct symbol *cold = NULL; (cold = symbols_next_cold(binary, alias, cold));) {
			struct range vaddrs = { cold->vaddr, cold->vaddr + cold->size };

			if (cold->size && !part_at(walk->body, cold->vaddr) &&
			    !add_part(walk, vaddrs))
				return false;
		}
	}
	return true;
}

static bool add_table_parts(struct walk *walk)
{
	AUTO(vector_free) range_vector found = { 0 };

	if (walk->body->has_hidden_targets)
		tables_find_parts(walk->body, &found);
	vector_each(vaddrs, &found) {
		if (!part_at(walk->body, vaddrs->start) && !add_part(walk, *vaddrs))
			return false;
		part_at(walk->body, vaddrs->start)->is_own = true;
	}
	return true;
}

static bool walk_hidden_code(struct walk *walk)
{
	struct body *body = walk->body;

	if (!body->has_hidden_targets && !parts_have_handlers(body) && !body->binary->is_go)
		return true;
	if (!walk_gaps(walk, body->parts.items[0]) || !add_cold_parts(walk) ||
	    !add_table_parts(walk))
		return false;
	for (size_t i = 1; i < body->parts.count; i++) {
		struct body_part part = body->parts.items[i];
		bool is_own =
			part.is_own || !symbols_is_call_target(body->binary, part.vaddrs.start);

		if (is_own && !walk_gaps(walk, part))
			return false;
	}
	return true;
}

static int compare_instructions(const void *left, const void *right)
{
	const struct instruction *a = left, *b = right;

	return ORDER(a->vaddr, b->vaddr);
}

static void finish(struct body *body, bool has_gaps)
{
	size_t kept = 0;

	vector_sort(&body->instructions, compare_instructions);
	vector_each(step, &body->instructions) {
		uint8_t mark = *mark_at(part_at(body, step->vaddr), step->vaddr);

		if (mark & (MARK_INSIDE | MARK_DATA)) {
			step->cost = PROBE_REFUSED;
			step->refusal = mark & MARK_DATA ? "what is also read as data"
							 : "the middle of another instruction";
		}
	}
	body->has_hidden_targets &= has_gaps;
	vector_each(exit, &body->exits) {
		const struct instruction *jump = body_at(body, exit->vaddr);

		if (jump->flow == FLOW_JUMP && jump->is_indirect &&
		    computed_stays_inside(body, jump, has_gaps))
			body->has_hidden_targets = true;
		else
			body->exits.items[kept++] = *exit;
	}
	body->exits.count = kept;
	sequences_refuse(body);
}

bool body_read(struct binary *binary, uint64_t entry_vaddr, struct body *out, struct error *err)
{
	struct walk walk = { .body = out, .err = err };
	struct range extent;

	*out = (struct body){ .binary = binary, .entry_vaddr = entry_vaddr };
	if (!symbols_extent(binary, entry_vaddr, &extent))
		return fail(err, "its bounds are not known");
	vector_push(&walk.pending, entry_vaddr);

	bool is_read = add_part(&walk, extent) && walk_pending(&walk) && walk_hidden_code(&walk);

	vector_free(&walk.pending);
	if (is_read)
		finish(out, walk.has_gaps);
	return is_read;
}

void body_free(struct body *body)
{
	vector_each(part, &body->parts) {
		free(part->code);
		free(part->marks);
	}
	vector_free(&body->parts);
	vector_free(&body->instructions);
	vector_free(&body->exits);
}

const struct instruction *body_around(const struct body *body, uint64_t vaddr)
{
	size_t after = vector_bisect(&body->instructions, it->vaddr <= vaddr);
	const struct instruction *last = after ? &body->instructions.items[after - 1] : NULL;

	return last && vaddr - last->vaddr < last->length ? last : NULL;
}

const struct instruction *body_at(const struct body *body, uint64_t vaddr)
{
	const struct instruction *around = body_around(body, vaddr);

	return around && around->vaddr == vaddr ? around : NULL;
}

const struct instruction *body_before(const struct body *body,
				      const struct instruction *instruction)
{
	if (instruction == body->instructions.items)
		return NULL;

	const struct instruction *before = instruction - 1;

	return before->vaddr + before->length == instruction->vaddr ? before : NULL;
}

const struct instruction *body_after(const struct body *body, const struct instruction *instruction)
{
	if (instruction == vector_last(&body->instructions))
		return NULL;
	return body_before(body, instruction + 1) ? instruction + 1 : NULL;
}

bool body_is_target(const struct body *body, const struct instruction *instruction)
{
	return *mark_at(part_at(body, instruction->vaddr), instruction->vaddr) & MARK_TARGET;
}

const uint8_t *body_code(const struct body *body, const struct instruction *instruction)
{
	const struct body_part *part = part_at(body, instruction->vaddr);

	return part->code + (instruction->vaddr - part->vaddrs.start);
}

struct effects body_effects(const struct body *body, const struct instruction *instruction)
{
	struct effects effects;

	arch_effects(body_code(body, instruction), instruction, &effects);
	return effects;
}

const char *body_callee_name(const struct body *body, const struct instruction *call)
{
	const struct import *import =
		call->is_indirect
			? imports_by_slot(body->binary, body_effects(body, call).target.offset)
			: imports_by_stub(body->binary, call->target);
	struct symbols own = symbols_at(body->binary, call->target);

	return import ? import->raw : own.count ? own.items[0].raw : NULL;
}

bool body_address(const struct body *body, const struct instruction *instruction,
		  struct operand *out)
{
	struct effects effects = body_effects(body, instruction);

	*out = effects.address;
	if (!effects.has_address || effects.is_page)
		return false;
	/* Only instructions of one size are too short for a whole address. */
	for (const struct instruction *step = instruction; arch.instruction_size &&
							   out->reg != NO_REGISTER &&
							   step-- > body->instructions.items;) {
		effects = body_effects(body, step);
		if (effects.is_page && (effects.written & REGISTER_BIT(out->reg))) {
			out->reg = NO_REGISTER;
			out->offset += effects.address.offset;
		} else if (effects.written & REGISTER_BIT(out->reg)) {
			break;
		}
	}
	return out->reg == NO_REGISTER;
}
