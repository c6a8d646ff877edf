// SPDX-License-Identifier: GPL-2.0-or-later
/* A growing array. A zeroed one is empty; a push may move the items. */
#pragma once

#include <string.h>

#include "base/memory.h"

#define VECTOR(type)             \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

#define vector_item_size(vector) sizeof(typeof(*(vector)->items))

#define vector_reserve(vector, wanted)                                                       \
	do {                                                                                 \
		if ((wanted) > (vector)->capacity) {                                         \
			(vector)->capacity = (wanted) + (vector)->capacity;                  \
			(vector)->items = memory_resize((vector)->items, (vector)->capacity, \
							vector_item_size(vector));           \
		}                                                                            \
	} while (0)

#define vector_push(vector, ...)                                \
	do {                                                    \
		typeof(*(vector)->items) pushed_ = __VA_ARGS__; \
		vector_reserve(vector, (vector)->count + 1);    \
		(vector)->items[(vector)->count++] = pushed_;   \
	} while (0)

#define vector_insert(vector, index, ...)                                      \
	do {                                                                   \
		size_t at_ = (index);                                          \
		vector_reserve(vector, (vector)->count + 1);                   \
		memmove((vector)->items + at_ + 1, (vector)->items + at_,      \
			((vector)->count++ - at_) * vector_item_size(vector)); \
		(vector)->items[at_] = (typeof(*(vector)->items))__VA_ARGS__;  \
	} while (0)

#define vector_remove(vector, index)                                           \
	do {                                                                   \
		size_t at_ = (index);                                          \
		memmove((vector)->items + at_, (vector)->items + at_ + 1,      \
			(--(vector)->count - at_) * vector_item_size(vector)); \
	} while (0)

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

/* Runs with `item` pointing to each element. The body must not push. */
#define vector_each(item, vector)                                \
	for (typeof(*(vector)->items) *(item) = (vector)->items; \
	     (item) && (item) < (vector)->items + (vector)->count; (item)++)

#define vector_sort(vector, compare)                                                      \
	do {                                                                              \
		if ((vector)->count > 1)                                                  \
			qsort((vector)->items, (vector)->count, vector_item_size(vector), \
			      compare);                                                   \
	} while (0)

/*
 * The first index at which `is_before` is false, where it is true for a prefix of the vector.
 * `is_before` is an expression in `it`, a pointer to an element.
 */
#define vector_bisect(vector, is_before)                                        \
	({                                                                      \
		size_t low_ = 0, high_ = (vector)->items ? (vector)->count : 0; \
		while (low_ < high_) {                                          \
			size_t middle_ = (low_ + high_) / 2;                    \
			__auto_type it = &(vector)->items[middle_];             \
			if (is_before)                                          \
				low_ = middle_ + 1;                             \
			else                                                    \
				high_ = middle_;                                \
		}                                                               \
		low_;                                                           \
	})

/* For comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Takes the address of any vector, and leaves it empty. */
static inline void vector_free(void *vector)
{
	void *items;

	memcpy(&items, vector, sizeof(items));
	free(items);
	memset(vector, 0, sizeof(VECTOR(void)));
}

#define vector_free_by_scope vector_free
