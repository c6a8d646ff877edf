// SPDX-License-Identifier: GPL-2.0-or-later
#include "debug/reassigned.h"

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

/*
 * Which of the argument registers a piece, or its address, is in; or -1. A location in the frame
 * goes on past the value's end, into its neighbours.
 */
static int register_rank(const struct variable *parameter, size_t index)
{
	const struct piece *piece = &parameter->location.pieces[index];

	if (piece->offset >= parameter->type->size ||
	    (piece->kind != PIECE_VALUE && piece->kind != PIECE_MEMORY))
		return -1;
	for (int i = 0; i < arch.argument_count; i++) {
		if (piece->path.reg == arch.argument_registers[i])
			return i;
	}
	return -1;
}

static bool conflict(const struct variable *earlier, const struct variable *later, bool is_in_order)
{
	for (size_t i = 0; i < earlier->location.count; i++) {
		for (size_t j = 0; j < later->location.count; j++) {
			int a = register_rank(earlier, i), b = register_rank(later, j);

			if (b >= 0 && (a == b || (is_in_order && a > b)))
				return true;
		}
	}
	return false;
}

void reassigned_drop_copies(variable_vector *parameters, size_t first, bool is_in_order)
{
	AUTO(free) bool *is_doubted = memory_zeroed(parameters->count + 1);
	struct variable *all = parameters->items;

	for (size_t i = 0; i < parameters->count; i++) {
		for (size_t j = i + 1; j < parameters->count; j++) {
			if (conflict(&all[i], &all[j], is_in_order))
				is_doubted[i] = is_doubted[j] = true;
		}
	}
	for (size_t i = first; i < parameters->count; i++) {
		if (is_doubted[i])
			all[i].location = location_of(piece_missing("its place is not known"));
	}
}
