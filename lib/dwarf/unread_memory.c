// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/unread_memory.h"

#include <sys/param.h>

#include "base/text.h"
#include "code/pointer_use.h"
#include "dwarf/rust_layout.h"

enum {
	LAST_WITHOUT_INITIALIZES = 81 /* rustc 1.81 is older than that attribute of LLVM */
};

struct unread_search {
	struct scope *scope;
	struct cfg cfg;
	bool has_cfg;
	enum pointer_use least; /* that the compiler takes advantage of */
};

/* `pointer` is a register, or one load from the stack. */
static bool is_unread(struct unread_search *search, struct path pointer, uint64_t size)
{
	bool is_on_stack = pointer.reg == arch.stack_register;
	struct operand place = { pointer.reg, is_on_stack ? pointer.offsets[0] : 0,
				 .is_memory = is_on_stack };
	struct error unused;

	if (pointer.reg == NO_REGISTER || register_is_float(pointer.reg) ||
	    pointer.loads != is_on_stack || pointer.addend)
		return false;
	if (!search->cfg.binary)
		search->has_cfg = cfg_read(search->scope->binary, search->scope->vaddr,
					   &search->cfg, &unused);
	return search->has_cfg && pointer_use_of(&search->cfg, place, size) >= search->least;
}

/* Any word of an aggregate is taken for a pointer, since only a pointer will be followed. */
static void mark_target(struct unread_search *search, const struct type *type, struct piece *piece)
{
	struct path word = piece->path;

	if (MIN(piece->size, type->size) != WORD ||
	    (piece->kind != PIECE_VALUE && !(piece_is_on_stack(piece) && path_load(&word))))
		return;
	if (is_unread(search, word,
		      type->kind == TYPE_POINTER ? type_target(type)->size : UINT32_MAX))
		piece->stale_loads = word.loads + 1;
}

static void mark_parameter(struct unread_search *search, struct variable *parameter)
{
	const struct type *type = parameter->type;
	struct location *location = &parameter->location;
	bool is_raw = text_starts(type->name ?: "*", "*");

	if (!location->count ||
	    !(type_is_aggregate(type) || (type->kind == TYPE_POINTER && !is_raw)))
		return;
	if (location->pieces[0].kind == PIECE_MEMORY &&
	    is_unread(search, location->pieces[0].path, type->size))
		*location = location_of(piece_missing(NOT_READ));
	for (size_t i = 0; i < location->count; i++)
		mark_target(search, type, &location->pieces[i]);
}

void unread_memory_mark(struct scope *scope, Dwarf_Die *function)
{
	unsigned long version = rust_minor_version(function);
	bool is_old = version && version <= LAST_WITHOUT_INITIALIZES;
	struct unread_search search = { scope, .least = is_old ? POINTER_NEVER_READS
							       : POINTER_INITIALISES };

	vector_each(parameter, &scope->variables)
		mark_parameter(&search, parameter);
	cfg_free(&search.cfg);
}
