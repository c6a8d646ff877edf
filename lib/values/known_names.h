// SPDX-License-Identifier: GPL-2.0-or-later
/* The names that an error offers in place of one that is not known. For this folder only. */
#pragma once

#include "base/buffer.h"

/* A zeroed one is empty. */
struct known_names {
	struct buffer text;
	size_t count;
};

/* Unless it is there already. */
void known_names_add(struct known_names *list, const char *name);

/* With commas between them; "none" if there are none. */
const char *known_names_text(struct known_names *list);

static inline void known_names_free(struct known_names *list)
{
	buffer_free(&list->text);
}

#define known_names_free_by_scope known_names_free
