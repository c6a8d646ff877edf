// SPDX-License-Identifier: GPL-2.0-or-later
#include "match/select.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/map.h"
#include "base/text.h"
#include "binary/demangle.h"
#include "binary/imports.h"
#include "code/ifunc.h"
#include "match/definition.h"
#include "match/label.h"
#include "match/source_points.h"
#include "pattern/file_pattern.h"
#include "pattern/parameter_list.h"
#include "pattern/spelling.h"

static unsigned name_rank(const struct pattern *pattern, const char *name, const char *raw)
{
	unsigned rank = pattern_rank(pattern, name);

	if (name == raw || rank == RANK_LITERAL || (rank && !strchr(pattern->name, '.')))
		return rank;
	return MAX(rank, pattern_rank(pattern, raw));
}

static bool is_in_source(const struct pattern *pattern, const struct match *match)
{
	const char *path = match->kind == MATCH_IMPORT ? NULL : definition_path(match);

	return path && file_pattern_match_source(pattern->source, path);
}

unsigned select_rank(const struct pattern *pattern, const struct match *match)
{
	unsigned rank = name_rank(pattern, match->name, match->raw ?: match->name);

	if (!rank || (pattern->source && !is_in_source(pattern, match)) ||
	    (pattern->part && !text_equal(pattern->part, label_part(match->raw) ?: "")))
		return RANK_NONE;
	if (!pattern->parameters)
		return rank;

	AUTO(buffer_free) struct buffer list = { 0 };
	unsigned score = label_add_parameters(&list, match->raw)
				 ? parameter_list_score(pattern->parameters, buffer_string(&list))
				 : 0;

	return score ? rank + score : RANK_NONE;
}

static unsigned symbol_rank(struct binary *binary, const struct pattern *pattern,
			    struct symbol *symbol)
{
	if (symbol->is_cfi_stub || (symbol->is_cold && pattern->kind != PATTERN_INSTRUCTION))
		return RANK_NONE;
	if (pattern->kind == PATTERN_NAME && !pattern->is_glob && !pattern->is_abbreviated &&
	    !symbol_may_be_named(symbol, pattern->name))
		return RANK_NONE;
	if (pattern->version && !(symbol->version && text_equal(pattern->version, symbol->version)))
		return RANK_NONE;

	const char *name = symbol->is_cold ? symbol->raw : symbol_name(binary, symbol);

	if (!pattern->source && !pattern->is_abbreviated)
		return name_rank(pattern, name, symbol->raw);
	/* A short name means the function itself, or each call would be reported twice. */
	if (pattern->is_abbreviated && definition_is_thunk(binary, symbol))
		return RANK_NONE;
	return select_rank(pattern, &(struct match){ MATCH_FUNCTION, binary, symbol->vaddr, name,
						     .raw = symbol->raw });
}

static const char *keep(struct binary *binary, char *name)
{
	const char *kept = arena_copy(&binary->arena, name, strlen(name));

	free(name);
	return kept;
}

void select_address(struct binary *binary, const struct pattern *pattern, uint64_t vaddr,
		    match_vector *out)
{
	struct symbol *symbol = symbols_covering(binary, vaddr);
	const char *name = !symbol	     ? NULL
			   : symbol->is_cold ? symbol->raw
					     : symbol_name(binary, symbol);
	struct match match = { MATCH_INSTRUCTION, binary, vaddr, .is_literal = true };
	struct range extent;

	if (!binary_is_code(binary, vaddr))
		return;
	if (pattern->is_whole_function) {
		match.kind = MATCH_FUNCTION;
		if (!symbols_extent(binary, vaddr, &extent) || extent.start != vaddr)
			match.obstacle = "no function begins there";
	}
	if (!symbol)
		match.name = keep(binary, string_format("%#" PRIx64, vaddr));
	else if (match.kind == MATCH_FUNCTION && !match.obstacle)
		match.name = name;
	else
		match.name =
			keep(binary, string_format("%s+0x%" PRIx64, name, vaddr - symbol->vaddr));
	vector_push(out, match);
}

static void add_ifunc(struct match match, match_vector *out)
{
	AUTO(vector_free) address_vector candidates = { 0 };

	match.resolver_vaddr = match.vaddr;
	if (text_in_list(match.name, "time gettimeofday __gettimeofday"))
		match.obstacle = "it runs in the vDSO, which cannot be probed (try --libcalls)";
	else
		ifunc_candidates(match.binary, match.resolver_vaddr, &candidates);
	vector_each(candidate, &candidates) {
		match.vaddr = *candidate;
		vector_push(out, match);
	}
	match.obstacle = match.obstacle ?: "it is an IFUNC whose implementations cannot be found";
	if (!candidates.count)
		vector_push(out, match);
}

static void add_symbol(struct binary *binary, const struct pattern *pattern, struct symbol *symbol,
		       unsigned rank, match_vector *out)
{
	struct match match = { MATCH_FUNCTION,	   binary,
			       symbol->vaddr,	   symbol_name(binary, symbol),
			       .raw = symbol->raw, .is_literal = rank >= RANK_PATH };
	size_t unnumbered = spelling_unnumbered_length(match.name);
	struct range extent;

	if (match.is_literal && unnumbered == strlen(pattern->name))
		match.name = arena_copy(&binary->arena, match.name, unnumbered);
	if (pattern->kind != PATTERN_INSTRUCTION && symbol->is_ifunc)
		add_ifunc(match, out);
	else if (pattern->kind != PATTERN_INSTRUCTION)
		vector_push(out, match);
	else if (symbols_extent(binary, symbol->vaddr, &extent) &&
		 pattern->number < extent.end - symbol->vaddr)
		select_address(binary, pattern, symbol->vaddr + pattern->number, out);
}

static void select_by_name(struct binary *binary, const struct pattern *pattern, match_vector *out)
{
	struct symbols all = symbols_all(binary);
	const struct symbol *last = NULL;
	unsigned best = RANK_WILDCARD;
	size_t first = out->count;

	vector_each(symbol, &all) {
		unsigned rank = symbol_rank(binary, pattern, symbol);

		if (rank > best) {
			best = rank;
			out->count = first;
			last = NULL;
		}
		if (rank < best || (last && last->vaddr == symbol->vaddr))
			continue;
		add_symbol(binary, pattern, symbol, rank, out);
		last = symbol;
	}
}

void select_matches(struct binary *binary, const struct pattern *pattern, match_vector *out)
{
	if (pattern->kind == PATTERN_ADDRESS) {
		select_address(binary, pattern, pattern->number, out);
	} else if (pattern->kind == PATTERN_FILE_OFFSET) {
		vector_each(segment, &binary->segments) {
			uint64_t vaddr =
				segment->vaddrs.start + (pattern->number - segment->file_offset);

			if (range_has(segment->vaddrs, vaddr))
				select_address(binary, pattern, vaddr, out);
		}
	} else if (pattern->kind == PATTERN_LINE) {
		source_points_select_line(binary, pattern, out);
	} else if (pattern->kind == PATTERN_USDT) {
		source_points_select_usdt(binary, pattern, out);
	} else {
		size_t first = out->count;

		select_by_name(binary, pattern, out);
		if (pattern->kind != PATTERN_INSTRUCTION)
			source_points_select_inlined(binary, pattern, first, out);
	}
}

void select_imports(struct binary *binary, const struct pattern *pattern, match_vector *out)
{
	AUTO(buffer_free) struct buffer name = { 0 };
	struct imports all = imports_all(binary);

	vector_each(import, &all) {
		if (!import->raw || import->is_defined_here ||
		    !binary_segment_at(binary, import->slot_vaddr) ||
		    (pattern->kind != PATTERN_NAME && pattern->kind != PATTERN_REGEX))
			continue;
		name.length = 0;
		demangle(&name, import->raw, strlen(import->raw));

		struct match match = { MATCH_IMPORT,	   binary,
				       import->slot_vaddr, buffer_string(&name),
				       .raw = import->raw, .is_literal = true };

		if (!select_rank(pattern, &match))
			continue;
		match.name = arena_copy(&binary->arena, name.bytes, name.length);
		vector_push(out, match);
	}
}

uint64_t match_key(const struct match *match)
{
	uint64_t which = (uintptr_t)match->point.instance + match->point.line;

	return (match->vaddr << 3 | match->kind) + which * 0x9e3779b97f4a7c15;
}

void select_subtract(match_vector *matches, const match_vector *unwanted)
{
	AUTO(map_free) struct map keys = { 0 };
	size_t kept = 0;

	vector_each(match, unwanted)
		map_add(&keys, match_key(match));
	vector_each(match, matches) {
		if (!map_get(&keys, match_key(match)))
			matches->items[kept++] = *match;
	}
	matches->count = kept;
}

bool select_exclude(match_vector *matches, const struct pattern *pattern)
{
	AUTO(vector_free) match_vector unwanted = { 0 };

	if (!matches->count)
		return false;
	select_matches(matches->items[0].binary, pattern, &unwanted);
	select_imports(matches->items[0].binary, pattern, &unwanted);
	/* SOURCE:* selects no inlined instances, but other patterns may have. */
	vector_each(match, matches) {
		if (pattern->source && match->kind == MATCH_INLINED && select_rank(pattern, match))
			vector_push(&unwanted, *match);
	}
	select_subtract(matches, &unwanted);
	return unwanted.count;
}

static int compare_matches(const void *left, const void *right)
{
	/* The order in which the matches at one address are listed and planned. */
	static const int kind_order[] = {
		[MATCH_FUNCTION] = 0, [MATCH_INSTRUCTION] = 1, [MATCH_IMPORT] = 2,
		[MATCH_LINE] = 3,     [MATCH_INLINED] = 4,     [MATCH_USDT] = 5,
	};
	const struct match *a = left, *b = right;
	const int orders[] = {
		ORDER(a->vaddr, b->vaddr),
		ORDER(kind_order[a->kind], kind_order[b->kind]),
		ORDER(a->point.view, b->point.view),
		ORDER((uintptr_t)a->point.instance, (uintptr_t)b->point.instance),
		ORDER(a->point.line, b->point.line),
		ORDER(a->is_context, b->is_context),
		ORDER(b->is_literal, a->is_literal),
	};

	for (size_t i = 0; i < COUNT_OF(orders); i++) {
		if (orders[i])
			return orders[i];
	}
	return ORDER(strspn(a->name, "_"), strspn(b->name, "_")) ?: strcmp(a->name, b->name);
}

/* --if applies to the BEGIN of a span and never to its END, whatever else selects them. */
static void merge_into(struct match *kept, const struct match *same)
{
	kept->within = same->within ?: kept->within;
	kept->span_marks.begins |= same->span_marks.begins;
	kept->span_marks.ends |= same->span_marks.ends;
	if (span_marks_any(kept->span_marks))
		kept->is_context = !kept->span_marks.begins;
}

void select_merge(match_vector *matches)
{
	size_t kept = 0;

	vector_sort(matches, compare_matches);
	vector_each(match, matches) {
		if (!kept || match_key(&matches->items[kept - 1]) != match_key(match))
			matches->items[kept++] = *match;
		else
			merge_into(&matches->items[kept - 1], match);
	}
	matches->count = kept;
}
