// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/site_names.h"

#include <inttypes.h>

#include "base/text.h"
#include "binary/imports.h"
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

void site_names_add_one(struct name_list *list, const struct site *site)
{
	const struct import *import = imports_by_stub(site->binary, site->vaddr);

	if (import && import->raw)
		name_list_add(list, (uintptr_t)import, import->raw);
	else
		name_function_of(list, site);
}

void site_names_add(struct name_list *list, const site_vector *sites)
{
	vector_each(site, sites)
		site_names_add_one(list, *site);
}
