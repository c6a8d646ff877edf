// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/known_names.h"

#include <string.h>

#include "base/memory.h"

enum {
	MAX_NAMES_LISTED = 24
};

void known_names_add(struct known_names *list, const char *name)
{
	AUTO(free) char *all = string_format(", %s,", known_names_text(list));
	AUTO(free) char *entry = string_format(", %s,", name);

	if (list->count && strstr(all, entry))
		return;
	if (++list->count <= MAX_NAMES_LISTED)
		buffer_format(&list->text, "%s%.40s", list->count > 1 ? ", " : "", name);
	else if (list->count == MAX_NAMES_LISTED + 1)
		buffer_text(&list->text, ", ...");
}

const char *known_names_text(struct known_names *list)
{
	return list->count ? buffer_string(&list->text) : "none";
}
