// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/unread_memory.h"

#include <string.h>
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
	bool infers_initialises;
	struct pointer_reads reads; /* through the last pointer */
};

/* `pointer` is a register, or one load from the stack. */
static bool is_unread(struct unread_search *search, struct path pointer, uint64_t size)
{
	bool is_on_stack = pointer.reg == arch.stack_register;
	struct operand place = { pointer.reg, is_on_stack ? pointer.offsets[0] : 0,
				 .is_memory = is_on_stack };
	struct error unused;

	search->reads.escapes = true;
	if (pointer.reg == NO_REGISTER || register_is_float(pointer.reg) ||
	    pointer.loads != is_on_stack || pointer.addend)
		return false;
	if (!search->cfg.binary)
		search->has_cfg = cfg_read(search->scope->binary, search->scope->vaddr,
					   &search->cfg, &unused);
	return search->has_cfg &&
	       pointer_use_of(&search->cfg, place, size, &search->reads) >=
		       (search->infers_initialises ? POINTER_INITIALISES : POINTER_NEVER_READS);
}

/*
 * In memory that dies with the call, the store that overwrote a byte may itself have been removed.
 * Then only the bytes that are read are sure.
 */
static bool hides_stores(const struct unread_search *search)
{
	return search->infers_initialises && !search->reads.escapes;
}

static struct location bytes_read(const struct pointer_reads *reads, struct piece whole)
{
	struct location out = { 0 };

	for (size_t start = 0, end; start < POINTER_BYTES && out.count < MAX_PIECES - 1;
	     start = end + 1) {
		struct piece part = whole;

		for (end = start; end < POINTER_BYTES - 1 && reads->is_read[end];)
			end++;
		path_add(&part.path, start);
		if (end > start)
			location_add(&out, part, start, end - start);
	}
	location_add(&out, piece_missing(NOT_READ), 0, WHOLE_VALUE);
	return out;
}

static bool is_freed_unread(const struct unread_search *search, const struct type *type)
{
	const struct pointer_reads *reads = &search->reads;

	return type->kind == TYPE_POINTER && text_starts(type->name, "alloc::boxed::Box<") &&
	       hides_stores(search) && reads->may_be_freed &&
	       memchr(reads->is_read, false, MIN(type_target(type)->size, POINTER_BYTES));
}

/* Any word of an aggregate is taken for a pointer, since only a pointer will be followed. */
static void mark_target(struct unread_search *search, const struct type *type, struct piece *piece)
{
	struct path word = piece->path;

	if (MIN(piece->size, type->size) != WORD ||
	    (piece->kind != PIECE_VALUE && !(piece_is_on_stack(piece) && path_load(&word))))
		return;
	if (is_unread(search, word,
		      type->kind == TYPE_POINTER ? type_target(type)->size : UINT32_MAX) ||
	    is_freed_unread(search, type))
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

	struct piece first = location->pieces[0];

	if (first.kind == PIECE_MEMORY && is_unread(search, first.path, type->size))
		*location = location_of(piece_missing(NOT_READ));
	else if (first.kind == PIECE_MEMORY && !first.offset && hides_stores(search) &&
		 !search->reads.may_be_freed && memchr(search->reads.is_read, true, POINTER_BYTES))
		*location = bytes_read(&search->reads, first);
	for (size_t i = 0; i < location->count; i++)
		mark_target(search, type, &location->pieces[i]);
}

void unread_memory_mark(struct scope *scope, Dwarf_Die *function)
{
	unsigned long version = rust_minor_version(function);
	struct unread_search search = { scope,
					.infers_initialises =
						!version || version > LAST_WITHOUT_INITIALIZES };

	vector_each(parameter, &scope->variables)
		mark_parameter(&search, parameter);
	cfg_free(&search.cfg);
}
