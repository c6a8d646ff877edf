// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/site_names.h"

#include <inttypes.h>

#include "base/text.h"
#include "binary/symbols.h"

static void name_function_of(struct name_list *list, const struct site *site)
{
	struct symbol *symbol = symbols_covering(site->binary, site->vaddr);
	struct range extent = { site->vaddr, site->vaddr };

	symbols_extent(site->binary, site->vaddr, &extent);

	AUTO(free)
	char *address =
		string_format("%#" PRIx64 "@%s", extent.start, text_basename(site->binary->path));

	name_list_add(list, (uintptr_t)site->binary + extent.start,
		      symbol ? symbol_name(site->binary, symbol) : address);
}

void site_names_add(struct name_list *list, const site_vector *sites)
{
	vector_each(site, sites)
		name_function_of(list, *site);
}
