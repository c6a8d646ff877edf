// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/flame.h"

#include "base/escape.h"
#include "base/text.h"

static const char cut_name[] = "[cut]", unknown_name[] = "[unknown]";

/* Code that has no name goes by its file, so that its samples add up. */
static const char *name_of(struct flame_names *names, const void *address, const char *function,
			   const char *object)
{
	const char *name = map_get(&names->by_address, (uintptr_t)address);

	if (name)
		return name;
	if (!(function && *function) && !(object && *object))
		return unknown_name;

	AUTO(buffer_free) struct buffer text = { 0 };

	if (function && *function) {
		escape_text(&text, function, ESCAPE_PLAIN);
	} else {
		AUTO(free)
		char *file = string_format(*object == '[' ? "%s" : "[%s]", text_basename(object));

		escape_text(&text, file, ESCAPE_PLAIN);
	}
	for (size_t i = 0; i < text.length; i++) {
		if (text.bytes[i] == ';')
			text.bytes[i] = ',';
	}
	name = intern(&names->table, buffer_string(&text), text.length)->bytes;
	map_put(&names->by_address, (uintptr_t)address, (void *)name);
	return name;
}

const char *flame_function_name(struct flame_names *names, const struct function *function)
{
	return name_of(names, function, function->name, function->object);
}

void flame_names_free(struct flame_names *names)
{
	map_free(&names->by_address);
	intern_free(&names->table);
}

/* What is found moves to the front, which keeps the search short in a wide tree. */
static struct flame *find(struct flame **list, const char *name)
{
	for (struct flame **link = list, *node; (node = *link); link = &node->sibling) {
		if (node->name == name) {
			*link = node->sibling;
			node->sibling = *list;
			return *list = node;
		}
	}
	return NULL;
}

static struct flame *find_or_add(struct flame **list, const char *name)
{
	struct flame *node = find(list, name);

	if (node)
		return node;
	node = NEW(struct flame);
	*node = (struct flame){ .name = name, .sibling = *list };
	return *list = node;
}

struct flame *flame_of_stack(struct flame **tree, struct flame_names *names,
			     const struct event *event, const struct backtrace *stack)
{
	struct flame *node = NULL;

	if (stack && stack->is_cut)
		node = find_or_add(tree, cut_name);
	for (size_t i = stack ? stack->count : 0; i--;) {
		const struct stack_frame *frame = stack->frames[i];

		node = find_or_add(node ? &node->children : tree,
				   name_of(names, frame, frame->function, frame->object));
	}
	if (!node || (event->type == EVENT_POINT && event->kind == POINT_KERNEL))
		node = find_or_add(node ? &node->children : tree,
				   flame_function_name(names, event->call->function));
	return node;
}

struct flame *flame_merge(struct flame *into, struct flame *from)
{
	struct job {
		struct flame **into, *from;
	} job = { &into, from };
	AUTO(vector_free) VECTOR(struct job) jobs = { 0 };

	for (;;) {
		while (job.from) {
			struct flame *node = job.from, *same = find(job.into, node->name);

			job.from = node->sibling;
			if (!same) {
				node->sibling = *job.into;
				*job.into = node;
				continue;
			}
			flame_add_weight(same, node->weight);
			same->real_weight += node->real_weight;
			same->time_ns += node->time_ns;
			if (node->children)
				vector_push(&jobs, { &same->children, node->children });
			free(node);
		}
		if (!jobs.count)
			return into;
		job = jobs.items[--jobs.count];
	}
}

void flame_free(struct flame *tree)
{
	while (tree) {
		struct flame *node = tree;

		/* Rotate a child above its parent, until there is none. */
		if (node->children) {
			tree = node->children;
			node->children = tree->sibling;
			tree->sibling = node;
		} else {
			tree = node->sibling;
			free(node);
		}
	}
}

bool flame_next(const struct flame *tree, flame_path *path)
{
	do {
		const struct flame *node = path->count ? (*vector_last(path))->children : tree;

		while (!node && path->count)
			node = path->items[--path->count]->sibling;
		if (!node)
			return false;
		vector_push(path, node);
	} while (!(*vector_last(path))->weight && !((*vector_last(path))->real_weight > 0));
	return true;
}
