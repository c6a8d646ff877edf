// SPDX-License-Identifier: GPL-2.0-or-later
/* A few names for a message, and a count of the rest: "a, b, c and 2 more". */
#pragma once

#include "base/buffer.h"
#include "base/map.h"

/* A zeroed one is empty. */
struct name_list {
	struct buffer text;
	struct map known;
};

/* A key counts once. */
void name_list_add(struct name_list *list, uint64_t key, const char *name);

static inline size_t name_list_count(const struct name_list *list)
{
	return list->known.count;
}

/* Call it once. The text lasts as long as the list. */
const char *name_list_end(struct name_list *list);

void name_list_free(struct name_list *list);

#define name_list_free_by_scope name_list_free
