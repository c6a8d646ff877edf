// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/name_list.h"

enum {
	MAX_NAMED = 3
};

void name_list_add(struct name_list *list, uint64_t key, const char *name)
{
	if (map_add(&list->known, key) && list->known.count <= MAX_NAMED)
		buffer_format(&list->text, "%s%.200s", list->text.length ? ", " : "", name);
}

const char *name_list_end(struct name_list *list)
{
	if (list->known.count > MAX_NAMED)
		buffer_format(&list->text, " and %zu more", list->known.count - MAX_NAMED);
	return buffer_string(&list->text);
}

void name_list_free(struct name_list *list)
{
	buffer_free(&list->text);
	map_free(&list->known);
}
