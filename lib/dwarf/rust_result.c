// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Debug information does not say where a result is, nor whether a function is extern "C", and
 * Rust's own convention changes between versions. So this lists every way in which the type could
 * be returned, strikes out those that the code or the places of the parameters contradict, and
 * keeps the bytes on which the rest agree.
 *
 * Of a local function, LLVM also drops a result that no caller uses, or one half of a pair, whose
 * other half then takes the first register. And it may stop returning the address of a result in
 * memory, which is then found in the callers' frames, or remembered from the entry.
 */
#include "dwarf/rust_result.h"

#include <sys/param.h>

#include "base/text.h"
#include "code/address_taken.h"
#include "code/call_sites.h"
#include "code/result_address.h"
#include "code/result_registers.h"
#include "dwarf/callers.h"
#include "dwarf/rust_layout.h"

#define NOT_KNOWN "its place is not known"

enum {
	MAX_CALLS_READ = 8,
	MAX_CALLS_COMPARED = 64,
	RESULT_REGISTERS = MAX_RESULT_WORDS + RESULT_FLOATS,
};

/* Ways to return a value in registers. One without pieces returns nothing. */
typedef VECTOR(struct location) way_vector;

struct result_proof {
	struct scope *scope;
	struct cfg cfg;
	xref_vector calls;
	bool may_be_changed;
	way_vector ways;
	bool may_be_in_memory, is_in_memory;
	struct address_use address;
	bool is_read[RESULT_REGISTERS]; /* by some caller */
};

static int result_register(size_t index)
{
	return index < MAX_RESULT_WORDS ? llvm_results.words[index]
					: FLOAT_LOW + (int)(index - MAX_RESULT_WORDS);
}

/* Each scalar takes the next registers of its class. Where they run out, memory is used. */
static void add_way(way_vector *ways, const struct rust_scalar *scalars, size_t count)
{
	struct location way = { 0 };
	size_t words = 0, floats = MAX_RESULT_WORDS;

	for (const struct rust_scalar *scalar = scalars; scalar < scalars + count; scalar++) {
		for (uint64_t at = 0; at < scalar->size; at += WORD) {
			if (!scalar->is_float && words == MAX_RESULT_WORDS)
				return;

			struct piece piece =
				piece_of(PIECE_VALUE,
					 result_register(scalar->is_float ? floats++ : words++), 0);

			piece.is_bit = scalar->is_bit;
			location_add(&way, piece, scalar->offset + at,
				     MIN(scalar->size - at, WORD));
		}
	}
	vector_push(ways, way);
}

static void add_halves(way_vector *ways, const struct rust_scalar *scalars, size_t count)
{
	for (size_t i = 0; count == 2 && i < count; i++)
		add_way(ways, &scalars[i], 1);
}

static void add_c_way(struct result_proof *proof, const struct location *in_c)
{
	struct rust_scalar halves[2];

	if (!in_c->count || in_c->pieces[0].kind == PIECE_MEMORY)
		return;
	vector_push(&proof->ways, *in_c);
	for (size_t i = 0; i < in_c->count && i < COUNT_OF(halves); i++)
		halves[i] = (struct rust_scalar){ in_c->pieces[i].offset, in_c->pieces[i].size,
						  .is_float = piece_is_float(&in_c->pieces[i]) };
	if (proof->may_be_changed)
		add_halves(&proof->ways, halves, in_c->count);
}

/* An aggregate that is not split is one integer: of a word at most, or in old versions of two. */
static void list_ways(struct result_proof *proof, const struct variable *result,
		      const struct rust_layout *layout)
{
	const struct type *type = result->type;

	if (layout->count)
		add_way(&proof->ways, layout->scalars, layout->count);
	if (proof->may_be_changed)
		add_halves(&proof->ways, layout->scalars, layout->count);
	if (type_is_aggregate(type) && type->size <= 2 * WORD) {
		add_way(&proof->ways, &(struct rust_scalar){ .size = type->size }, 1);
		add_c_way(proof, &result->location);
	}
	/* arm64 returns up to four floats in registers. */
	if (type->size > 2 * WORD && result->location.count > 1)
		vector_push(&proof->ways, location_of(piece_missing(NOT_KNOWN)));
	if (proof->may_be_changed && proof->ways.count)
		add_way(&proof->ways, NULL, 0);
	proof->may_be_in_memory = type_is_aggregate(type) && type->size > WORD;
}

static bool uses(const struct location *location, int reg)
{
	for (size_t i = 0; i < location->count; i++) {
		if (location->pieces[i].kind != PIECE_MISSING &&
		    location->pieces[i].path.reg == reg)
			return true;
	}
	return false;
}

static void visit_calls(struct result_proof *proof, size_t limit, call_site_fn *visit,
			void *context)
{
	call_sites_visit_references(proof->scope->binary, &(struct map){ 0 }, proof->calls.items,
				    MIN(proof->calls.count, limit), visit, context);
}

static void note_reads(void *context, const struct call_site *site)
{
	bool *is_read = context;

	for (size_t i = 0; i < RESULT_REGISTERS; i++)
		is_read[i] = is_read[i] || result_register_is_read(site->cfg, site->instruction,
								   result_register(i));
}

/* The first register of a class is also the first that a compiler takes for anything else. */
static bool is_returned(const struct result_proof *proof, size_t index)
{
	int reg = result_register(index);
	enum left_value left =
		proof->is_read[index] ? LEFT_NOTHING : result_register_left(&proof->cfg, reg);

	if (left == LEFT_NOTHING || !proof->may_be_changed)
		return proof->is_read[index] || left != LEFT_NOTHING;
	if (reg != arch.result_register && reg != FLOAT_LOW)
		return left == LEFT_COMPUTED;
	return callers_use_result(proof->scope->binary, proof->scope->vaddr, reg);
}

static bool is_in_some_way(const way_vector *ways, int reg)
{
	vector_each(way, ways) {
		if (uses(way, reg))
			return true;
	}
	return false;
}

static void strike_by_registers(struct result_proof *proof)
{
	visit_calls(proof, MAX_CALLS_READ, note_reads, proof->is_read);
	for (size_t i = 0; i < RESULT_REGISTERS; i++) {
		int reg = result_register(i);

		if (!is_in_some_way(&proof->ways, reg) || !is_returned(proof, i))
			continue;
		proof->may_be_in_memory &=
			reg == arch.result_register && llvm_results.address_register != NO_REGISTER;
		for (size_t j = proof->ways.count; j--;) {
			if (!uses(&proof->ways.items[j], reg))
				vector_remove(&proof->ways, j);
		}
	}
}

/* What the places of the parameters say of the register that the result's address would take. */
enum first_argument {
	FIRST_IS_PARAMETER,
	FIRST_MAY_BE_POINTER, /* to or in a parameter that has no location */
	FIRST_IS_NO_POINTER,  /* that the source passes */
	FIRST_IS_HIDDEN,      /* the first integer that the source passes comes after it */
};

static bool is_in_general_register(const struct piece *piece)
{
	for (int i = 0; piece->kind != PIECE_MISSING && i < arch.argument_count; i++) {
		if (piece->path.reg == arch.argument_registers[i])
			return true;
	}
	return false;
}

/* A closure does not list its environment, and a shim lists its arguments as one tuple. */
static enum first_argument first_argument(const struct scope *scope, Dwarf_Die *function)
{
	const char *name = die_name(function) ?: "{";
	enum first_argument most =
		*name == '{' || text_starts(name, "call") ? FIRST_MAY_BE_POINTER : FIRST_IS_HIDDEN;

	vector_each(parameter, &scope->variables) {
		if (parameter->type->size &&
		    uses(&parameter->location, llvm_results.address_register))
			return FIRST_IS_PARAMETER;
	}
	vector_each(parameter, &scope->variables) {
		const struct type *type = parameter->type;
		const struct piece *piece = parameter->location.pieces;

		if (!type->size || type->kind == TYPE_FLOAT)
			continue;
		if (parameter->location.count && !piece->offset && is_in_general_register(piece))
			return most;
		most = MIN(most, type->size < WORD ? FIRST_IS_NO_POINTER : FIRST_MAY_BE_POINTER);
	}
	return MIN(most, FIRST_IS_NO_POINTER);
}

static void strike_by_address(struct result_proof *proof, Dwarf_Die *function)
{
	enum first_argument first = first_argument(proof->scope, function);
	struct address_use use = { 0 };

	if (first != FIRST_IS_PARAMETER)
		use = result_address_use(&proof->cfg);
	proof->address = use;

	bool is_used = use.is_stored_through || use.is_passed_on || use.is_returned;
	const bool proves[] = {
		[FIRST_MAY_BE_POINTER] = use.is_stored_through && use.is_returned,
		[FIRST_IS_NO_POINTER] =
			use.is_stored_through || (use.is_returned && use.is_passed_on),
		[FIRST_IS_HIDDEN] = is_used,
	};

	proof->may_be_in_memory =
		first != FIRST_IS_PARAMETER && (is_used || !proof->may_be_changed);
	proof->is_in_memory = proves[first];
}

struct frame_place {
	size_t agreeing;
	int64_t offset;
};

static void note_frame_place(void *context, const struct call_site *site)
{
	struct frame_place *place = context;
	int64_t offset;

	if (!result_address_in_frame(site->cfg, site->instruction, &offset) ||
	    (place->agreeing && offset != place->offset))
		return;
	place->agreeing++;
	place->offset = offset;
}

/* Whether all callers are known, and have the result at one distance from their stack pointer. */
static bool find_in_frame(struct result_proof *proof, int64_t *offset)
{
	struct frame_place place = { 0 };

	if (!proof->may_be_changed || proof->calls.count >= MAX_CALLS_COMPARED)
		return false;
	visit_calls(proof, SIZE_MAX, note_frame_place, &place);
	*offset = place.offset + arch.call_push;
	return place.agreeing == proof->calls.count &&
	       !address_may_be_taken(proof->scope->binary, proof->scope->vaddr);
}

static struct piece in_memory(struct result_proof *proof, struct variable *result)
{
	int64_t offset;

	if (llvm_results.address_register == NO_REGISTER)
		return piece_missing("in memory whose address is not returned");
	if (proof->address.is_returned)
		return piece_of(PIECE_MEMORY, arch.result_register, 0);
	if (find_in_frame(proof, &offset))
		return piece_of(PIECE_MEMORY, arch.stack_register, offset);
	result->is_by_entry = true;
	return piece_of(PIECE_MEMORY, llvm_results.address_register, 0);
}

/* How many of the first bytes of `piece` this way has in the same place. */
static uint64_t agreement(const struct location *way, const struct piece *piece)
{
	for (const struct piece *own = way->pieces; own < way->pieces + way->count; own++) {
		if (own->kind == PIECE_VALUE && own->offset == piece->offset &&
		    own->path.reg == piece->path.reg)
			return MIN(own->size, piece->size);
	}
	return 0;
}

/* Probes at exits may slide over instructions that set any but C's result registers. */
static bool is_kept_at_exits(const struct piece *piece)
{
	return piece_is_float(piece) ||
	       (piece->kind == PIECE_VALUE &&
		convention_result_registers(CONVENTION_C) & REGISTER_BIT(piece->path.reg));
}

static struct location in_registers(const way_vector *ways)
{
	const struct location *first = ways->items;
	struct location agreed = { 0 };

	for (size_t i = 0; i < first->count; i++) {
		struct piece piece = first->pieces[i];

		vector_each(way, ways)
			piece.size = agreement(way, &piece);
		if (piece.size && is_kept_at_exits(&piece))
			location_add(&agreed, piece, piece.offset, piece.size);
	}
	location_add(&agreed,
		     piece_missing(vector_last(ways)->count ? NOT_KNOWN : "no caller uses it"), 0,
		     WHOLE_VALUE);
	return agreed;
}

void rust_result_place(struct scope *scope, Dwarf_Die *function, bool may_be_changed)
{
	struct variable *result = scope->results.items;
	struct rust_layout layout = rust_layout_of(result->type);
	struct result_proof proof = { .scope = scope };
	struct error unused;

	if (layout.is_known && result->type->size &&
	    cfg_read(scope->binary, scope->vaddr, &proof.cfg, &unused)) {
		proof.calls = callers_find(scope->binary, scope->vaddr, MAX_CALLS_COMPARED);
		proof.may_be_changed = may_be_changed && proof.calls.count;
		list_ways(&proof, result, &layout);
		if (proof.may_be_in_memory && llvm_results.address_register != NO_REGISTER)
			strike_by_address(&proof, function);
		if (proof.ways.count)
			strike_by_registers(&proof);
		if (proof.is_in_memory)
			proof.ways.count = 0;
	}
	if (proof.may_be_in_memory == (proof.ways.count > 0))
		result->location = location_of(piece_missing(NOT_KNOWN));
	else if (proof.may_be_in_memory)
		result->location = location_of(in_memory(&proof, result));
	else
		result->location = in_registers(&proof.ways);
	cfg_free(&proof.cfg);
	vector_free(&proof.calls);
	vector_free(&proof.ways);
}
