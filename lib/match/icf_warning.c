// SPDX-License-Identifier: GPL-2.0-or-later
#include "match/icf_warning.h"

#include "base/name_list.h"
#include "base/text.h"

enum {
	MAX_SHOWN = 5
};

static struct symbol *symbol_of(const struct match *match, struct symbols aliases)
{
	vector_each(alias, &aliases) {
		if (text_equal(symbol_name(match->binary, alias), match->name))
			return alias;
	}
	return NULL;
}

/* Symbols of one name are neighbours, as with a C++ constructor's. */
static void list_folded(const struct match *match, struct name_list *out)
{
	struct binary *binary = match->binary;
	struct symbols aliases = symbols_at(binary, match->vaddr);
	struct symbol *own = aliases.count > 1 ? symbol_of(match, aliases) : NULL;
	const char *previous = "";

	if (!own)
		return;
	vector_each(alias, &aliases) {
		const char *name = symbol_name(binary, alias);

		if (text_equal(name, match->name) || text_equal(name, previous) ||
		    !scope_are_twins(binary, own, alias))
			continue;
		name_list_add(out, (uintptr_t)alias, name);
		previous = name;
	}
}

void icf_warn(const match_vector *matches, struct reporter *reporter)
{
	size_t count = 0;

	vector_each(match, matches) {
		AUTO(name_list_free) struct name_list folded = { 0 };

		if (match->kind == MATCH_FUNCTION && !match->obstacle)
			list_folded(match, &folded);
		if (name_list_count(&folded))
			report(reporter, count++ < MAX_SHOWN ? REPORT_WARNING : REPORT_DETAIL,
			       "%.200s shares its address with %s, whose calls are in the trace too, under its name "
			       "(identical code was folded)",
			       match->name, name_list_end(&folded));
	}
	if (count > MAX_SHOWN)
		report(reporter, REPORT_WARNING, "the same goes for %zu more (-v names them)",
		       count - MAX_SHOWN);
}
