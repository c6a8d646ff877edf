// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/overwritten.h"

#include "base/text.h"
#include "code/pointer_use.h"
#include "dwarf/rust_layout.h"

enum {
	LAST_WITHOUT_INITIALIZES = 81 /* rustc 1.81 is older than that attribute of LLVM */
};

/* Through a shared reference only cells are written, and raw pointers are not followed. */
static bool is_followed(const struct type *type)
{
	return type->kind == TYPE_POINTER && !text_starts(type->name ?: "*", "*");
}

/* The register or the slot of the stack that has the address of the value, or of its target. */
static bool find_address(const struct variable *parameter, struct operand *out)
{
	struct piece piece = parameter->location.pieces[0];

	if (!parameter->location.count || piece.path.reg == NO_REGISTER)
		return false;
	if (is_followed(parameter->type)) {
		if (piece.kind != PIECE_VALUE &&
		    (piece.kind != PIECE_MEMORY || !path_load(&piece.path)))
			return false;
	} else if (piece.kind != PIECE_MEMORY) {
		return false;
	}

	bool is_on_stack = piece.path.reg == arch.stack_register;

	*out = (struct operand){ piece.path.reg, is_on_stack ? piece.path.offsets[0] : 0,
				 .is_memory = is_on_stack };
	return piece.path.loads == is_on_stack && !piece.path.addend;
}

void overwritten_drop(struct scope *scope, Dwarf_Die *function)
{
	unsigned long version = rust_minor_version(function);
	enum pointer_use least = version && version <= LAST_WITHOUT_INITIALIZES
					 ? POINTER_WRITES_ONLY
					 : POINTER_INITIALISES;
	AUTO(cfg_free) struct cfg cfg = { 0 };
	struct operand address;
	struct error unused;

	vector_each(parameter, &scope->variables) {
		const struct type *type = parameter->type;

		if (!find_address(parameter, &address))
			continue;
		if (!cfg.binary && !cfg_read(scope->binary, scope->vaddr, &cfg, &unused))
			return;
		if (pointer_use_of(&cfg, address,
				   (is_followed(type) ? type_target(type) : type)->size) < least)
			continue;
		if (is_followed(type))
			parameter->has_stale_target = true;
		else
			parameter->location = location_of(piece_missing(OVERWRITTEN));
	}
}
