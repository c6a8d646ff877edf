// SPDX-License-Identifier: GPL-2.0-or-later
#include "match/definition.h"

#include <sys/param.h>

#include "base/text.h"
#include "binary/go_table.h"
#include "dwarf/source_file.h"
#include "unwind/go_lines.h"

static struct source_file source_of(const struct match *match)
{
	if (match->kind == MATCH_INLINED)
		return source_file_of_instance(match->binary, match->vaddr, match->point.instance);

	const char *path = go_lines_file(match->binary, match->vaddr);

	return path ? (struct source_file){ .path = path }
		    : source_file_of_function(match->binary, match->vaddr, match->name);
}

const char *definition_path(const struct match *match)
{
	return source_of(match).path;
}

/* Go's wrappers are the last kind of function, whose number changes between versions. */
static void wrapper_kind_build(struct binary *binary, void *index)
{
	struct symbols all = symbols_all(binary);
	uint8_t *last = index;

	vector_each(symbol, &all) {
		const struct go_function *function = go_table_find(binary, symbol->vaddr);

		*last = MAX(*last, function ? function->kind : 0);
	}
}

static bool is_thunk(struct binary *binary, uint64_t vaddr, const char *raw)
{
	static const struct index_kind kind = { sizeof(uint8_t), wrapper_kind_build, NULL };
	const struct go_function *function = go_table_find(binary, vaddr);

	if (function)
		return function->kind && function->kind == *(uint8_t *)binary_index(binary, &kind);
	/* The special names of the Itanium ABI. */
	return text_starts(raw, "_ZT") || text_starts(raw, "_ZG");
}

bool definition_is_thunk(struct binary *binary, const struct symbol *symbol)
{
	return is_thunk(binary, symbol->vaddr, symbol->raw);
}

/* Compilers call these artificial too: lambdas, coroutines and OpenMP's parallel regions. */
static bool has_written_body(const struct match *match)
{
	static const char *const signs[] = { ".actor", ".resume", "._omp_fn.", ".omp_outlined" };

	for (size_t i = 0; i < COUNT_OF(signs); i++) {
		if (strstr(match->raw ?: "", signs[i]))
			return true;
	}
	return text_ends(match->name, "operator()") || strstr(match->name, "::operator()<");
}

bool definition_is_generated(const struct match *match)
{
	if (match->kind == MATCH_FUNCTION &&
	    is_thunk(match->binary, match->vaddr, match->raw ?: ""))
		return true;
	return source_of(match).is_artificial && !has_written_body(match);
}
