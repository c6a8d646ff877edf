// SPDX-License-Identifier: GPL-2.0-or-later
#include "match/source_points.h"

#include "base/text.h"
#include "binary/imports.h"
#include "code/cfg.h"
#include "dwarf/inlined.h"
#include "dwarf/lines.h"
#include "match/allocators.h"
#include "values/builtin.h"

/* Where all nops look alike, one is padding if the run of them ends at the head of a loop. */
static bool is_before_loop(struct binary *binary, uint64_t vaddr)
{
	AUTO(cfg_free) struct cfg cfg = { 0 };
	struct range extent;
	struct error unused;

	if (!symbols_extent(binary, vaddr, &extent) ||
	    !cfg_read(binary, extent.start, &cfg, &unused))
		return false;

	const struct instruction *head = cfg_at(&cfg, vaddr);

	while (head && head->is_nop && (head->vaddr == vaddr || !cfg_is_target(&cfg, head)))
		head = cfg_after(&cfg, head);
	vector_each(step, &cfg.instructions) {
		if (head && step >= head && step->target == head->vaddr)
			return head->vaddr % (2 * head->length) == 0;
	}
	return false;
}

/* The padding before a loop may count as its first statement, but is run only once. */
static struct statement past_padding(struct binary *binary, struct statement statement)
{
	uint8_t code[MAX_INSTRUCTION_SIZE];
	struct instruction step;

	while (binary_read(binary, statement.vaddr, code, sizeof(code)) &&
	       arch_decode(code, sizeof(code), statement.vaddr, &step) && step.is_nop &&
	       !symbols_at(binary, statement.vaddr).count &&
	       (arch.instruction_size ? is_before_loop(binary, statement.vaddr)
				      : step.length > 1)) {
		statement.vaddr += step.length;
		statement.view = 0;
	}
	return statement;
}

void source_points_select_line(struct binary *binary, const struct pattern *pattern,
			       match_vector *out)
{
	AUTO(vector_free) line_vector lines = { 0 };

	lines_find(binary, pattern->name, pattern->number, &lines);
	vector_each(line, &lines) {
		line->point = past_padding(binary, line->point);

		AUTO(free)
		char *name = string_format("%s:%u", text_basename(line->path), line->point.line);

		vector_push(out, { MATCH_LINE, binary, line->point.vaddr,
				   arena_copy(&binary->arena, name, strlen(name)),
				   .is_literal = true, .point = line->point });
	}
}

void source_points_select_usdt(struct binary *binary, const struct pattern *pattern,
			       match_vector *out)
{
	struct usdts all = usdt_all(binary);

	vector_each(usdt, &all) {
		if (pattern_rank(pattern, usdt->name))
			vector_push(out,
				    { MATCH_USDT, binary, usdt->vaddr, usdt->name, .usdt = usdt });
	}
}

static bool is_imported(struct binary *binary, const char *raw)
{
	struct imports all = imports_all(binary);

	vector_each(import, &all) {
		if (import->raw && text_equal(import->raw, raw))
			return true;
	}
	return false;
}

/*
 * A header may inline a wrapper of a library's function under its name, and a library has inlined
 * functions of every name. Neither must end the search for the real one.
 */
static bool may_mean_inlined(struct binary *binary, const struct pattern *pattern)
{
	return !is_imported(binary, pattern->name) &&
	       (!binary->soname || pattern->file || pattern->source);
}

/* It is the library's own function by the rules of C, or it calls one such as __read_chk. */
static bool may_be_wrapper(struct binary *binary, const struct inlined *instance)
{
	struct imports all = imports_all(binary);

	if (!instance->symbol || !binary->needed.count || strstr(instance->name, "::"))
		return false;
	vector_each(import, &all) {
		if (import->raw && !import->is_defined_here && strstr(import->raw, instance->name))
			return true;
	}
	return instance->is_external;
}

/* As when open is renamed to open64: the library's function then sees all their calls. */
static bool are_all_imported(struct binary *binary, const inlined_vector *instances)
{
	vector_each(instance, instances) {
		if (!instance->symbol || !is_imported(binary, instance->symbol))
			return false;
	}
	return true;
}

static struct match instance_match(struct binary *binary, const struct inlined *instance)
{
	return (struct match){ MATCH_INLINED,		binary,
			       instance->point.vaddr,	instance->name,
			       .raw = instance->symbol, .point = instance->point };
}

static bool is_meant(struct binary *binary, const struct pattern *pattern,
		     const struct inlined *instance)
{
	AUTO(buffer_free) struct buffer qualified = { 0 };
	struct match match = instance_match(binary, instance);

	if (pattern->is_abbreviated && strstr(pattern->name, "::") &&
	    text_ends(pattern->name, instance->name)) {
		inlined_add_qualified_name(&qualified, binary, instance);
		match.name = buffer_string(&qualified);
	}
	return pattern_rank(pattern, match.name) && select_rank(pattern, &match);
}

static void find_by_name(struct binary *binary, const struct pattern *pattern, inlined_vector *out)
{
	AUTO(vector_free) inlined_vector all = { 0 };

	inlined_all(binary, &all);
	vector_each(instance, &all) {
		if (is_meant(binary, pattern, instance))
			vector_push(out, *instance);
	}
	if (!pattern->file && are_all_imported(binary, out))
		out->count = 0;
}

typedef VECTOR(struct symbol *) symbol_list;

/* Functions that were folded into one still have inlined instances of their own. */
static void add_symbols(const struct match *match, const struct pattern *pattern, symbol_list *out)
{
	struct symbols aliases = symbols_at(match->binary, match->vaddr);

	vector_each(alias, &aliases) {
		const char *name = symbol_name(match->binary, alias);

		if (text_equal(name, match->name) || pattern_rank(pattern, name))
			vector_push(out, alias);
	}
}

void source_points_select_inlined(struct binary *binary, const struct pattern *pattern,
				  size_t first, match_vector *out)
{
	AUTO(vector_free) inlined_vector instances = { 0 };
	AUTO(vector_free) symbol_list entries = { 0 };
	bool is_by_name = out->count == first;
	bool is_literal = !pattern->is_glob && pattern->kind == PATTERN_NAME;
	/* A short name may also be that of functions which are always inlined. */
	bool has_namesakes = pattern->is_abbreviated && !pattern->parameters;

	/* Every function is meant as every call, and a program has far more instances than that. */
	if ((text_equal(pattern->name, "*") && !(pattern->source && is_by_name)) ||
	    pattern->version)
		return;
	for (size_t i = first; i < out->count; i++) {
		if (!out->items[i].resolver_vaddr)
			add_symbols(&out->items[i], pattern, &entries);
	}
	if ((is_by_name || has_namesakes) && may_mean_inlined(binary, pattern))
		find_by_name(binary, pattern, &instances);
	if (entries.count)
		inlined_of(binary, entries.items, entries.count, &instances);
	vector_each(instance, &instances) {
		if (is_literal && entries.count == 1 && !has_namesakes)
			instance->name = out->items[first].name;
		instance->point = past_padding(binary, instance->point);
		vector_push(out, instance_match(binary, instance));
	}
	if (is_by_name && is_literal && instances.count)
		out->items[first].may_be_wrapper = may_be_wrapper(binary, instances.items);
}

static bool may_have_libc(const struct binary *binary)
{
	static const char *const names[] = { "libc.", "libpthread.", "libdl.", "librt.",
					     "ld-musl" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (text_starts(binary->soname ?: text_basename(binary->path), names[i]))
			return true;
	}
	return !binary->soname && !binary->has_interpreter && !binary->needed.count &&
	       binary->entry_vaddr;
}

/* The implementations of an IFUNC are mostly assembly, and should all name their values alike. */
static struct scope function_scope(const struct match *match)
{
	struct binary *binary = match->binary;
	struct scope scope = { .binary = binary, .vaddr = match->vaddr, .is_entry = true };
	bool is_import = match->kind == MATCH_IMPORT, is_libc = is_import || may_have_libc(binary);

	if (is_import || (match->resolver_vaddr && is_libc)) {
		builtin_prototype(match->name, &scope);
		return scope;
	}
	scope = scope_of_function(binary, match->vaddr, match->name);

	struct symbols aliases = symbols_at(binary, match->vaddr);

	vector_each(alias, &aliases) {
		if (is_libc && !scope.is_known && (binary->soname || !alias->is_local))
			builtin_prototype(alias->raw, &scope);
	}
	return scope;
}

static struct scope scope_by_kind(const struct match *match)
{
	switch (match->kind) {
	case MATCH_USDT:
		return usdt_scope(match->binary, match->usdt);
	case MATCH_LINE:
	case MATCH_INLINED:
		return scope_at_point(match->binary, match->point);
	case MATCH_INSTRUCTION:
		return scope_at_instruction(match->binary, match->vaddr);
	default:
		return function_scope(match);
	}
}

/* A span has the values at the entry of its BEGIN, and none of its END. */
struct scope match_scope(const struct match *match)
{
	if (match->heap_function)
		return allocators_scope(match);
	if (match->span_marks.ends && !match->span_marks.begins)
		return (struct scope){ .binary = match->binary, .vaddr = match->vaddr };

	struct scope scope = scope_by_kind(match);

	scope.has_no_exit |= match->span_marks.begins;
	return scope;
}
