// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Debug information does not say where a result is, nor whether a function is extern "C", and
 * Rust's own convention changes between versions. So this lists every way in which the type could
 * be returned, strikes out those that the code or the places of the parameters contradict, and
 * keeps the bytes on which the rest agree.
 *
 * Of a local function, LLVM also drops a result that no caller uses, or one half of a pair, whose
 * other half then takes the first register.
 */
#include "dwarf/rust_result.h"

#include <sys/param.h>

#include "code/call_sites.h"
#include "code/result_registers.h"
#include "dwarf/callers.h"
#include "dwarf/memory_result.h"
#include "dwarf/rust_layout.h"

enum {
	MAX_CALLS = 8,
	RESULT_REGISTERS = MAX_RESULT_WORDS + RESULT_FLOATS,
};

/* Ways to return a value in registers. One without pieces returns nothing. */
typedef VECTOR(struct location) way_vector;

struct result_proof {
	struct scope *scope;
	struct cfg cfg;
	bool may_be_changed;
	way_vector ways;
	bool may_be_in_memory, is_in_memory;
	struct address_use address;
	bool has_registers;		/* one is proven that no result in memory has */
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
		vector_push(&proof->ways, location_of(piece_missing(PLACE_NOT_KNOWN)));
	if (proof->may_be_changed && proof->ways.count)
		add_way(&proof->ways, NULL, 0);
	proof->may_be_in_memory = type_is_aggregate(type) && type->size > WORD;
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
		if (location_uses(way, reg))
			return true;
	}
	return false;
}

static void strike_by_registers(struct result_proof *proof)
{
	struct binary *binary = proof->scope->binary;
	AUTO(vector_free) xref_vector calls = callers_find(binary, proof->scope->vaddr, MAX_CALLS);

	call_sites_visit_references(binary, &(struct map){ 0 }, calls.items, calls.count,
				    note_reads, proof->is_read);
	for (size_t i = 0; i < RESULT_REGISTERS; i++) {
		int reg = result_register(i);

		if (!is_in_some_way(&proof->ways, reg) || !is_returned(proof, i))
			continue;
		proof->has_registers |=
			reg != arch.result_register || llvm_results.address_register == NO_REGISTER;
		proof->may_be_in_memory &= !proof->has_registers;
		for (size_t j = proof->ways.count; j--;) {
			if (!location_uses(&proof->ways.items[j], reg))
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

static enum first_argument first_argument(const struct scope *scope, Dwarf_Die *function)
{
	enum first_argument most =
		rust_function_kind(function) == RUST_PLAIN ? FIRST_IS_HIDDEN : FIRST_MAY_BE_POINTER;

	if (scope_uses_register(scope, llvm_results.address_register))
		return FIRST_IS_PARAMETER;
	vector_each(parameter, &scope->variables) {
		const struct type *type = parameter->type;
		const struct piece *piece = parameter->location.pieces;

		if (!type->size || type->kind == TYPE_FLOAT)
			continue;
		if (parameter->location.count && !piece->offset &&
		    piece_is_in_argument_register(piece) && !piece_is_float(piece))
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

	bool is_used = result_address_is_used(use);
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

/* Probes at exits may slide over instructions that set any but C's result registers. */
static bool is_kept_at_exits(const struct piece *piece)
{
	return piece->kind != PIECE_VALUE || piece_is_float(piece) ||
	       convention_result_registers(CONVENTION_C) & REGISTER_BIT(piece->path.reg);
}

static struct location in_registers(const way_vector *ways)
{
	struct location agreed = ways->items[0];

	vector_each(way, ways)
		location_intersect(&agreed, way);
	for (struct piece *piece = agreed.pieces; piece < agreed.pieces + agreed.count; piece++) {
		if (!is_kept_at_exits(piece))
			piece_drop(piece, PLACE_NOT_KNOWN);
	}
	location_add(
		&agreed,
		piece_missing(vector_last(ways)->count ? PLACE_NOT_KNOWN : "no caller uses it"), 0,
		WHOLE_VALUE);
	return agreed;
}

/* In a local function, an address that is not seen in use may have been dropped, or not. */
static enum hidden_address hidden_address_of(const struct result_proof *proof,
					     const struct type *type)
{
	if (type->size <= WORD || (proof->has_registers && proof->ways.count))
		return ADDRESS_IS_NOT_PASSED;
	return proof->may_be_in_memory && !proof->ways.count ? ADDRESS_IS_PASSED
							     : ADDRESS_MAY_BE_PASSED;
}

enum hidden_address rust_result_place(struct scope *scope, Dwarf_Die *function, bool may_be_changed)
{
	struct variable *result = scope->results.items;
	struct rust_layout layout = rust_layout_of(result->type);
	struct result_proof proof = { .scope = scope, .may_be_changed = may_be_changed };
	struct error unused;

	if (layout.is_known && result->type->size &&
	    cfg_read(scope->binary, scope->vaddr, &proof.cfg, &unused)) {
		list_ways(&proof, result, &layout);
		if (proof.may_be_in_memory && llvm_results.address_register != NO_REGISTER)
			strike_by_address(&proof, function);
		if (proof.ways.count)
			strike_by_registers(&proof);
		if (proof.is_in_memory)
			proof.ways.count = 0;
	}

	enum hidden_address address = hidden_address_of(&proof, result->type);

	if (proof.may_be_in_memory == (proof.ways.count > 0))
		result->location = location_of(piece_missing(PLACE_NOT_KNOWN));
	else if (proof.may_be_in_memory)
		memory_result_place(scope, proof.address);
	else
		result->location = in_registers(&proof.ways);
	cfg_free(&proof.cfg);
	vector_free(&proof.ways);
	return address;
}
