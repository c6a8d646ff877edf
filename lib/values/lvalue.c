// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/lvalue.h"

#include <sys/param.h>

#include "base/text.h"
#include "values/builtin.h"

struct lvalue lvalue_of(const struct variable *variable)
{
	return (struct lvalue){ variable->type, variable->location,
				.sure_loads = variable->is_by_entry ? 0 : UINT8_MAX,
				.is_of_parameter = variable->is_by_entry };
}

struct lvalue lvalue_at(const struct type *type, struct piece piece, uint8_t sure_loads)
{
	return (struct lvalue){ type, location_of(piece), .sure_loads = sure_loads };
}

struct lvalue lvalue_member(const struct lvalue *whole, const struct member *member)
{
	struct lvalue part = *whole;

	part.type = member->type;
	part.offset += member->offset;
	part.bit_offset = member->bit_offset;
	part.bit_size = member->bit_size;
	return part;
}

struct piece lvalue_piece(const struct lvalue *lvalue, uint64_t offset)
{
	for (size_t i = 0; i < lvalue->location.count; i++) {
		const struct piece *piece = &lvalue->location.pieces[i];

		/* An index may be negative, and memory goes on before the start. */
		if (lvalue->offset + offset - piece->offset < piece->size ||
		    (piece->size == WHOLE_VALUE && !piece->offset))
			return *piece;
	}
	return piece_missing(OPTIMISED_OUT);
}

struct lvalue lvalue_pointee(const struct lvalue *holder, uint64_t offset, const struct type *type)
{
	struct piece piece = lvalue_piece(holder, offset);
	uint64_t inside = holder->offset + offset - piece.offset;

	if (piece.kind == PIECE_MEMORY) {
		path_add(&piece.path, inside);
		if (!path_load(&piece.path))
			piece = piece_missing("behind too many pointers");
	} else if (piece.kind == PIECE_CONSTANT) {
		piece = piece_missing(piece.path.addend ? OPTIMISED_OUT : "NULL pointer");
	} else if (piece.kind == PIECE_VALUE && (inside || piece.size < WORD)) {
		piece = piece_missing(OPTIMISED_OUT);
	}
	if (piece.kind != PIECE_MISSING)
		piece.kind = PIECE_MEMORY;

	struct lvalue pointee = lvalue_at(type, piece, MIN(holder->sure_loads, piece.path.loads));

	pointee.precondition = holder->precondition;
	pointee.base_offset = holder->base_offset;
	pointee.is_of_parameter = holder->is_of_parameter;
	return pointee;
}

bool lvalue_is_untyped(const struct lvalue *lvalue)
{
	const struct type *type = lvalue->type;

	return type->kind == TYPE_WORD && !type->is_from_file && !builtin_is_hex(type);
}

struct lvalue lvalue_number(const struct type *type, int64_t number)
{
	return lvalue_at(type, piece_constant(number), UINT8_MAX);
}

void lvalue_follow_reference(struct lvalue *value)
{
	if (value->type->is_reference)
		*value = lvalue_pointee(value, 0, type_target(value->type));
}

void lvalue_require(struct lvalue *value, const struct lvalue *number, uint64_t least,
		    const char *reason, struct arena *arena)
{
	struct precondition *precondition = arena_alloc(arena, sizeof(*precondition));

	*precondition = (struct precondition){ *number, least, reason };
	value->precondition = precondition;
}

const struct enumerator *lvalue_enumerator(const struct lvalue *value, const char *name)
{
	const struct type *type = value->type;

	for (size_t i = 0; type->kind == TYPE_ENUM && i < type->count; i++) {
		if (text_equal(type->enumerators[i].name, name))
			return &type->enumerators[i];
	}
	return NULL;
}
