// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/member_search.h"

#include "base/text.h"
#include "dwarf/class_info.h"
#include "values/builtin.h"

enum {
	MAX_BASES_VISITED = 256 /* in a corrupt file, a class may derive from itself */
};

struct base_walk {
	const char *name;
	const char *base; /* the class that the name is qualified with, or NULL */
	struct arena *arena;
	int visits_left;
	const struct type *owner; /* of the best so far, or NULL */
	struct lvalue found;
};

static struct lvalue enter_virtual_base(const struct lvalue *object,
					const struct virtual_base *base, struct arena *arena)
{
	struct base_offset *offset = arena_alloc(arena, sizeof(*offset));
	struct piece piece = lvalue_piece(object, 0);
	struct lvalue part = *object;

	if (piece.kind != PIECE_MEMORY)
		piece = piece_missing(piece.reason ?: OPTIMISED_OUT);
	*offset =
		(struct base_offset){ lvalue_pointee(object, 0, builtin_type("u64")),
				      piece.path.loads, virtual_bases_offsets(object->type, base) };
	offset->word.offset = base->slot;
	offset->word.precondition = NULL;
	part.type = base->type;
	part.offset -= piece.offset;
	part.location = location_of(piece);
	part.base_offset = offset;
	return part;
}

/* A member hides one of the same name in a virtual base, whichever is come to first. */
static void visit(struct base_walk *walk, struct lvalue *object)
{
	const struct type *type = object->type = class_definition(object->type);
	struct virtual_base base;
	struct member member;
	const char *wanted = walk->base;

	if (!type_has_members(type) || walk->visits_left-- <= 0)
		return;
	if (wanted &&
	    (text_equal(class_name(type), wanted) ||
	     (text_starts(class_name(type), wanted) && class_name(type)[strlen(wanted)] == '<')))
		walk->base = NULL;
	if (!walk->base && type_member(type, walk->name, &member)) {
		if (!walk->owner || virtual_bases_derives(type, walk->owner)) {
			walk->owner = type;
			walk->found = lvalue_member(object, &member);
		}
	} else {
		for (size_t i = 0; i < type->count; i++) {
			struct lvalue part = lvalue_member(object, &type->members[i]);

			if (!type->members[i].name)
				visit(walk, &part);
		}
		for (size_t i = 0; virtual_bases_get(type, i, &base); i++) {
			struct lvalue part = enter_virtual_base(object, &base, walk->arena);

			visit(walk, &part);
		}
	}
	walk->base = wanted;
}

bool member_search(struct lvalue *value, const char *name, struct arena *arena)
{
	const char *colon = strrchr(name, ':');
	AUTO(free) char *qualifier = colon ? string_slice(name, colon - 1 - name) : NULL;
	struct base_walk walk = { colon ? colon + 1 : name, qualifier, arena,
				  .visits_left = MAX_BASES_VISITED };
	struct lvalue object = *value;

	if (qualifier && strrchr(qualifier, ':'))
		walk.base = strrchr(qualifier, ':') + 1;
	visit(&walk, &object);
	if (walk.owner)
		*value = walk.found;
	return walk.owner;
}

static void list(const struct type *type, int *visits_left, struct known_names *out)
{
	struct virtual_base base;

	type = class_definition(type);
	if (!type_has_members(type) || (*visits_left)-- <= 0)
		return;
	for (size_t i = 0; i < type->count; i++) {
		if (!type->members[i].name)
			list(type->members[i].type, visits_left, out);
		else if (!type->members[i].is_artificial)
			known_names_add(out, type->members[i].name);
	}
	for (size_t i = 0; virtual_bases_get(type, i, &base); i++)
		list(base.type, visits_left, out);
}

void member_search_list(const struct type *type, struct known_names *out)
{
	list(type, &(int){ MAX_BASES_VISITED }, out);
}
