// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/select.h"

#include <sys/param.h>

#include "base/map.h"
#include "base/text.h"

static enum fit symbol_fit(struct binary *binary, const struct pattern *pattern,
			   struct symbol *symbol)
{
	if (symbol->is_cold)
		return FIT_NONE;
	if (pattern->version && !(symbol->version && text_equal(pattern->version, symbol->version)))
		return FIT_NONE;

	const char *name = symbol_name(binary, symbol);
	enum fit fit = pattern_fit(pattern, name);

	if (name == symbol->raw || fit == FIT_LITERAL || (fit && !strchr(pattern->name, '.')))
		return fit;
	return MAX(fit, pattern_fit(pattern, symbol->raw));
}

void select_matches(struct binary *binary, const struct pattern *pattern, match_vector *out)
{
	struct symbols all = symbols_all(binary);
	enum fit best = FIT_WILDCARD;
	size_t first = out->count;

	vector_each(symbol, &all) {
		enum fit fit = symbol_fit(binary, pattern, symbol);

		if (fit > best) {
			best = fit;
			out->count = first;
		}
		if (fit < best || (out->count > first && vector_last(out)->vaddr == symbol->vaddr))
			continue;
		vector_push(out, {
					 .binary = binary,
					 .vaddr = symbol->vaddr,
					 .name = symbol_name(binary, symbol),
					 .is_literal = fit == FIT_LITERAL,
				 });
	}
}

void select_exclude(match_vector *matches, const struct pattern *pattern)
{
	AUTO(vector_free) match_vector unwanted = { 0 };
	AUTO(map_free) struct map addresses = { 0 };
	size_t kept = 0;

	if (!matches->count)
		return;
	select_matches(matches->items[0].binary, pattern, &unwanted);
	vector_each(match, &unwanted)
		map_add(&addresses, match->vaddr);
	vector_each(match, matches) {
		if (!map_get(&addresses, match->vaddr))
			matches->items[kept++] = *match;
	}
	matches->count = kept;
}

static int compare_matches(const void *left, const void *right)
{
	const struct match *a = left, *b = right;

	return ORDER(a->vaddr, b->vaddr) ?: ORDER(b->is_literal, a->is_literal) ?:
		       ORDER(strspn(a->name, "_"), strspn(b->name, "_")) ?: strcmp(a->name, b->name);
}

void select_merge(match_vector *matches)
{
	size_t kept = 0;

	vector_sort(matches, compare_matches);
	vector_each(match, matches) {
		if (!kept || matches->items[kept - 1].vaddr != match->vaddr)
			matches->items[kept++] = *match;
	}
	matches->count = kept;
}
