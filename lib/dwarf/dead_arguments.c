// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/dead_arguments.h"

#include <sys/param.h>

#include "arch/register_use.h"
#include "dwarf/frame_rule.h"

static bool overlap(const struct piece *a, const struct piece *b)
{
	return a->offset < b->offset + b->size && b->offset < a->offset + a->size;
}

static bool is_described(const struct piece *piece, const struct location *described)
{
	for (size_t i = 0; i < described->count; i++) {
		const struct piece *said = &described->pieces[i];

		if (!overlap(said, piece))
			continue;
		if (said->kind == PIECE_MEMORY ||
		    (said->kind == PIECE_VALUE && said->path.reg == piece->path.reg))
			return true;
	}
	return false;
}

static bool is_read(const struct moment *entry, int reg)
{
	uint8_t code[PROLOGUE_BYTES];
	struct range extent;

	if (!symbols_extent(entry->binary, entry->vaddr, &extent))
		return false;

	size_t size = MIN(extent.end - entry->vaddr, sizeof(code));

	return binary_read(entry->binary, entry->vaddr, code, size) &&
	       register_use_is_read(code, size, reg);
}

static bool is_used(const struct moment *entry, const struct location *described,
		    const struct piece *piece)
{
	const struct path *path = &piece->path;

	if (piece->kind == PIECE_MISSING || is_described(piece, described))
		return true;
	if (path->reg >= FLOAT_HIGH)
		return is_read(entry, path->reg - FLOAT_HIGH + FLOAT_LOW);
	if (path->reg != arch.stack_register)
		return is_read(entry, path->reg);
	return frame_rule_is_named(entry->binary, entry->vaddr,
				   path->loads ? path->offsets[0] : path->addend, WORD);
}

bool dead_arguments_drop_unused(const struct moment *entry, const struct location *described,
				struct location *placed)
{
	bool has_dead = false;

	for (struct piece *piece = placed->pieces; piece < placed->pieces + placed->count;
	     piece++) {
		if (is_used(entry, described, piece))
			continue;
		piece_drop(piece, OPTIMISED_OUT);
		has_dead = true;
	}
	return has_dead;
}

bool dead_arguments_drop_unread(const struct scope *scope, struct variable *parameter)
{
	const struct piece *first = parameter->location.pieces;

	if (!parameter->location.count || !type_is_aggregate(parameter->type) ||
	    !piece_is_on_stack(first) ||
	    frame_rule_is_named(scope->binary, scope->vaddr, first->path.addend,
				parameter->type->size))
		return false;
	parameter->location.count = 0;
	return true;
}
