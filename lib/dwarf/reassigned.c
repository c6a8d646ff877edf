// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/reassigned.h"

#include <sys/param.h>

void reassigned_drop_computed(struct location *location)
{
	for (struct piece *piece = location->pieces; piece < location->pieces + location->count;
	     piece++) {
		if (piece->kind == PIECE_CONSTANT ||
		    (piece->kind == PIECE_VALUE && piece->path.addend &&
		     piece->path.reg != NO_REGISTER))
			*piece = (struct piece){ PIECE_MISSING, piece->offset, piece->size,
						 .reason = OPTIMISED_OUT };
	}
}

void reassigned_drop_masked(struct variable *parameter)
{
	enum type_kind kind = parameter->type->kind;

	if (parameter->location.count && parameter->location.pieces[0].is_bit &&
	    kind != TYPE_BOOL && !(kind == TYPE_ENUM && parameter->type->is_rust))
		parameter->location.count = 0;
}

/* A location in the frame goes on past the value's end, into its neighbours. */
static struct piece own_piece(const struct variable *parameter, size_t index)
{
	struct piece piece = parameter->location.pieces[index];

	if (piece.offset >= parameter->type->size)
		return piece_missing(OPTIMISED_OUT);
	piece.size = MIN(piece.size, parameter->type->size - piece.offset);
	return piece;
}

/* Which of the argument registers a piece, or its address, is in; or -1. */
static int register_rank(const struct piece *piece)
{
	for (int i = 0; i < arch.argument_count; i++) {
		if ((piece->kind == PIECE_VALUE || piece->kind == PIECE_MEMORY) &&
		    piece->path.reg == arch.argument_registers[i])
			return i;
	}
	return -1;
}

/* What the prologue loads from the stack is where it loads it from. */
static struct piece before_load(struct piece piece)
{
	if (piece.kind == PIECE_VALUE && piece.path.reg == arch.stack_register &&
	    piece.path.loads == 1 && !piece.path.addend) {
		piece.kind = PIECE_MEMORY;
		piece.path = path_of(arch.stack_register, piece.path.offsets[0]);
	}
	return piece;
}

static bool pieces_conflict(struct piece earlier, struct piece later, bool is_in_order)
{
	earlier = before_load(earlier);
	later = before_load(later);

	int a = register_rank(&earlier), b = register_rank(&later);
	uint64_t distance = (uint64_t)later.path.addend - earlier.path.addend;

	if (piece_is_on_stack(&earlier) && piece_is_on_stack(&later))
		return distance < earlier.size || -distance < later.size;
	return b >= 0 && (a == b || (is_in_order && a > b));
}

static bool floats_conflict(struct piece earlier, struct piece later, bool is_in_order)
{
	int a = earlier.path.reg, b = later.path.reg;

	return earlier.kind != PIECE_MISSING && later.kind != PIECE_MISSING &&
	       register_is_float(b) && (a == b || (is_in_order && a > b && a < FLOAT_HIGH));
}

typedef bool conflict_fn(struct piece earlier, struct piece later, bool is_in_order);

static bool conflict(conflict_fn *test, const struct variable *earlier,
		     const struct variable *later, bool is_in_order)
{
	for (size_t i = 0; i < earlier->location.count; i++) {
		for (size_t j = 0; j < later->location.count; j++) {
			if (test(own_piece(earlier, i), own_piece(later, j), is_in_order))
				return true;
		}
	}
	return false;
}

static void drop_doubted(variable_vector *parameters, size_t first, const bool *is_doubted)
{
	for (size_t i = first; i < parameters->count; i++) {
		if (is_doubted[i])
			parameters->items[i].location = location_of(piece_missing(PLACE_NOT_KNOWN));
	}
}

void reassigned_drop_copies(variable_vector *parameters, size_t first, bool is_in_order)
{
	AUTO(free) bool *is_doubted = memory_zeroed(parameters->count + 1);
	AUTO(free) bool *has_doubted_floats = memory_zeroed(parameters->count + 1);
	struct variable *all = parameters->items;

	for (size_t i = 0; i < parameters->count; i++) {
		for (size_t j = i + 1; j < parameters->count; j++) {
			if (conflict(pieces_conflict, &all[i], &all[j], is_in_order))
				is_doubted[i] = is_doubted[j] = true;
			if (conflict(floats_conflict, &all[i], &all[j], is_in_order))
				has_doubted_floats[i] = has_doubted_floats[j] = true;
		}
		if (i >= first && has_doubted_floats[i])
			location_drop_floats(&all[i].location, PLACE_NOT_KNOWN);
	}
	drop_doubted(parameters, first, is_doubted);
}

static bool is_constant_scalar(const struct variable *parameter)
{
	return parameter->location.count && parameter->location.pieces[0].kind == PIECE_CONSTANT &&
	       parameter->type->size && !type_is_aggregate(parameter->type);
}

/* An assignment may have narrowed or widened it, but makes no number of a pointer. */
static bool have_same_constant(const struct variable *a, const struct variable *b)
{
	if (!is_constant_scalar(a) || !is_constant_scalar(b) ||
	    (a->type->kind == TYPE_POINTER) != (b->type->kind == TYPE_POINTER))
		return false;

	uint64_t size = MIN(MIN(a->type->size, b->type->size), WORD);
	uint64_t difference = a->location.pieces[0].path.addend ^ b->location.pieces[0].path.addend;

	return !(difference << 8 * (WORD - size));
}

void reassigned_drop_same_constants(variable_vector *parameters)
{
	AUTO(free) bool *is_doubted = memory_zeroed(parameters->count + 1);

	for (size_t i = 0; i < parameters->count; i++) {
		for (size_t j = i + 1; j < parameters->count; j++) {
			if (have_same_constant(&parameters->items[i], &parameters->items[j]))
				is_doubted[i] = is_doubted[j] = true;
		}
	}
	drop_doubted(parameters, 0, is_doubted);
}
