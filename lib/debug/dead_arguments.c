// SPDX-License-Identifier: GPL-2.0-or-later
#include "debug/dead_arguments.h"

#include <sys/param.h>

#include "debug/frame_rule.h"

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
	       prologue_reads(code, size, reg);
}

static bool is_used(const struct moment *entry, const struct location *described,
		    const struct piece *piece)
{
	const struct path *path = &piece->path;

	if (piece->kind == PIECE_MISSING || is_described(piece, described))
		return true;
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
		*piece = (struct piece){ PIECE_MISSING, piece->offset, piece->size,
					 .reason = OPTIMISED_OUT };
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

/* A reference to a struct is shown as its address. */
static bool is_shown_by_referent(const struct type *type)
{
	if (!type->is_reference)
		return type->is_pinned;
	return !type_is_aggregate(type_target(type)) || type_target(type)->sequence.element;
}

/* 0 if there is no such expression. */
static int first_operation(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(die, name, &attribute) || dwarf_getlocation(&attribute, &ops, &count) != 0)
		return 0;
	return count ? ops->atom : 0;
}

/* Whether a call's argument, or what that refers to, is described by its value at our entry. */
static bool is_as_at_entry(Dwarf_Die *argument)
{
	static const unsigned names[] = { DW_AT_call_value, DW_AT_call_data_value,
					  DW_AT_GNU_call_site_value,
					  DW_AT_GNU_call_site_data_value };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		int operation = first_operation(argument, names[i]);

		if (operation == DW_OP_entry_value || operation == DW_OP_GNU_entry_value)
			return true;
	}
	return false;
}

static bool is_passed_on(Dwarf_Die *parent, int reg, int depth)
{
	die_each(child, parent)
	{
		if (is_as_at_entry(&child) &&
		    first_operation(&child, DW_AT_location) == DW_OP_reg0 + reg)
			return true;
		if (depth < DEEPEST_DIE && is_passed_on(&child, reg, depth + 1))
			return true;
	}
	return false;
}

bool dead_arguments_is_unread_referent(const struct moment *entry, const struct variable *parameter)
{
	const struct piece *address = parameter->location.pieces;
	Dwarf_Die function = entry->function;

	return parameter->location.count && is_shown_by_referent(parameter->type) &&
	       address->kind != PIECE_CONSTANT && address->path.reg != NO_REGISTER &&
	       !is_used(entry, &(struct location){ 0 }, address) &&
	       !is_passed_on(&function, address->path.reg, 0);
}
