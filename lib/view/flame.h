// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A trie of call paths, each with a weight. A tree is given by the list of its roots, and NULL is
 * an empty one. Nothing here recurses, since a path is as long as the target's deepest recursion.
 */
#pragma once

#include "base/vector.h"
#include "trace/event.h"
#include "trace/intern.h"

struct flame {
	const char *name;   /* from flame_names, so equal names are the same pointer */
	uint64_t weight;    /* of the path that ends here; it stops at UINT64_MAX */
	double real_weight; /* beside that, from floats */
	uint64_t time_ns;   /* of the calls that had this path as their stack */
	struct flame *children;
	struct flame *sibling;
};

/* Escaped, and free of the separator of folded stacks. Zeroed, it is empty. */
struct flame_names {
	struct map by_address;
	struct intern_table table;
};

const char *flame_function_name(struct flame_names *names, const struct function *function);
void flame_names_free(struct flame_names *names);

/* The end of the path of the event's stack, which may be NULL. It is added if it is new. */
struct flame *flame_of_stack(struct flame **tree, struct flame_names *names,
			     const struct event *event, const struct backtrace *stack);

static inline void flame_add_weight(struct flame *node, uint64_t weight)
{
	if (__builtin_add_overflow(node->weight, weight, &node->weight))
		node->weight = UINT64_MAX;
}

/* Takes over both trees. */
struct flame *flame_merge(struct flame *into, struct flame *from);
void flame_free(struct flame *tree);

typedef VECTOR(const struct flame *) flame_path;

/* Moves `path`, empty at first, to the next node that has weight. False after the last. */
bool flame_next(const struct flame *tree, flame_path *path);
