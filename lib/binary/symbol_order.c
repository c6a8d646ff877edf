// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/symbol_order.h"

#include "base/text.h"

enum {
	DIGIT_BITS = 11,
	DIGITS = 1 << DIGIT_BITS
};

/* A radix sort, as qsort would take most of the time that a large program needs to load. */
static void sort_by_address(symbol_vector *symbols)
{
	AUTO(free) struct symbol *spare = memory_resize(NULL, symbols->capacity, sizeof(*spare));
	uint64_t varying = 0;

	vector_each(symbol, symbols)
		varying |= symbol->vaddr ^ symbols->items[0].vaddr;
	for (int shift = 0; shift < 64 && varying >> shift; shift += DIGIT_BITS) {
		struct symbol *sorted = spare;
		size_t starts[DIGITS + 1] = { 0 };

		vector_each(symbol, symbols)
			starts[(symbol->vaddr >> shift) % DIGITS + 1]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			starts[digit] += starts[digit - 1];
		vector_each(symbol, symbols)
			sorted[starts[(symbol->vaddr >> shift) % DIGITS]++] = *symbol;
		spare = symbols->items;
		symbols->items = sorted;
	}
}

static int compare_aliases(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return ORDER(a->is_local, b->is_local) ?: ORDER(a->is_old_version, b->is_old_version) ?:
	       ORDER(strspn(a->raw, "_"), strspn(b->raw, "_")) ?:
	       ORDER(strlen(a->raw), strlen(b->raw)) ?: strcmp(a->raw, b->raw) ?:
	       strcmp(b->version ?: "", a->version ?: "");
}

/* Local symbols of one name may be from different source files, each with its own cold part. */
static bool repeats(const struct symbol *symbol, const struct symbol *previous)
{
	return !symbol->is_local && text_equal(symbol->raw, previous->raw) &&
	       (!symbol->version || text_equal(symbol->version, previous->version ?: ""));
}

void symbol_order(symbol_vector *symbols)
{
	size_t kept = 0;

	sort_by_address(symbols);

	struct symbol *items = symbols->items;

	for (size_t first = 0, end = 0; first < symbols->count; first = end) {
		while (end < symbols->count && items[end].vaddr == items[first].vaddr)
			end++;
		qsort(items + first, end - first, sizeof(*items), compare_aliases);
		items[kept++] = items[first];
		for (size_t i = first + 1; i < end; i++) {
			if (!repeats(&items[i], &items[kept - 1]))
				items[kept++] = items[i];
		}
	}
	symbols->count = kept;
}
