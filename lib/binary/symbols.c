// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/symbols.h"

#include <sys/param.h>

#include "base/text.h"
#include "binary/debug_file.h"
#include "binary/demangle.h"
#include "binary/fde.h"
#include "binary/go_table.h"
#include "binary/sections.h"
#include "binary/symbol_order.h"

struct symbol_index {
	symbol_vector by_address;
	VECTOR(struct symbol *) cold_by_name;
	struct buffer scratch;
	bool is_complete;
};

static int compare_names(const void *left, const void *right)
{
	const struct symbol *const *a = left, *const *b = right;

	return strcmp((*a)->raw, (*b)->raw) ?: ORDER(*a, *b);
}

/* Adds the symbols that were stripped. False if they are nowhere to be found. */
static bool recover(struct binary *binary, symbol_vector *symbols)
{
	Elf *separate = debug_file_symbols(binary);
	size_t exported = symbols->count;

	if (separate)
		symbol_tables_read(binary, separate, symbols);
	else
		go_table_symbols(binary, symbols);
	return separate || symbols->count > exported;
}

/* A stub is named f.cfi_jt, or else takes the function's own name and leaves it f.cfi. */
static void mark_cfi_stubs(symbol_vector *symbols)
{
	AUTO(vector_free) VECTOR(struct symbol *) bodies = { 0 };
	AUTO(buffer_free) struct buffer twin = { 0 };

	vector_each(symbol, symbols) {
		const char *suffix = strrchr(symbol->raw, '.') ?: "";

		symbol->is_cfi_stub =
			text_equal(suffix, ".cfi_jt") || text_starts(symbol->raw, "__typeid_");
		if (text_equal(suffix, ".cfi"))
			vector_push(&bodies, symbol);
	}
	if (!bodies.count)
		return;
	vector_sort(&bodies, compare_names);
	vector_each(symbol, symbols) {
		twin.length = 0;
		buffer_format(&twin, "%s.cfi", symbol->raw);

		const char *name = buffer_string(&twin);
		size_t at = vector_bisect(&bodies, strcmp((*it)->raw, name) < 0);

		symbol->is_cfi_stub |= at < bodies.count && text_equal(bodies.items[at]->raw, name);
	}
}

static void index_build(struct binary *binary, void *memory)
{
	struct symbol_index *index = memory;

	vector_reserve(&index->by_address, 1);
	symbol_tables_read(binary, binary->elf, &index->by_address);
	index->is_complete = !binary->is_stripped || recover(binary, &index->by_address);
	symbol_order(&index->by_address);
	if (!binary->is_go)
		mark_cfi_stubs(&index->by_address);
	vector_each(symbol, &index->by_address) {
		if (symbol->is_cold)
			vector_push(&index->cold_by_name, symbol);
	}
	vector_sort(&index->cold_by_name, compare_names);
}

static void index_free(void *memory)
{
	struct symbol_index *index = memory;

	vector_free(&index->by_address);
	vector_free(&index->cold_by_name);
	buffer_free(&index->scratch);
}

static struct symbol_index *index_of(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(struct symbol_index), index_build,
						index_free };

	return binary_index(binary, &kind);
}

struct symbols symbols_all(struct binary *binary)
{
	struct symbol_index *index = index_of(binary);

	return (struct symbols){ index->by_address.items, index->by_address.count };
}

static void exported_build(struct binary *binary, void *index)
{
	symbol_tables_read(binary, binary->elf, index);
	symbol_order(index);
}

struct symbols symbols_in_file(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(symbol_vector), exported_build,
						vector_free };

	if (!binary->is_stripped || binary->is_go)
		return symbols_all(binary);

	symbol_vector *exported = binary_index(binary, &kind);

	return (struct symbols){ exported->items, exported->count };
}

void symbols_explain_missing(struct binary *binary, struct buffer *out)
{
	if (index_of(binary)->is_complete)
		return;
	buffer_text(out, ", which is stripped (");
	debug_file_advise(binary, out);
	buffer_char(out, ')');
}

struct symbols symbols_at(struct binary *binary, uint64_t vaddr)
{
	struct symbols all = symbols_all(binary);
	size_t first = vector_bisect(&all, it->vaddr < vaddr);
	size_t end = vector_bisect(&all, it->vaddr <= vaddr);

	return (struct symbols){ all.items + first, end - first };
}

const char *symbol_name(struct binary *binary, struct symbol *symbol)
{
	if (symbol->name)
		return symbol->name;

	struct buffer *name = &index_of(binary)->scratch;
	size_t length = binary->is_go ? strlen(symbol->raw) : demangle_stem_length(symbol->raw);

	name->length = 0;
	demangle(name, symbol->raw, length);
	if (text_equal(buffer_string(name), symbol->raw))
		symbol->name = symbol->raw;
	else
		symbol->name = arena_copy(&binary->arena, name->bytes, name->length);
	return symbol->name;
}

bool symbol_may_be_named(const struct symbol *symbol, const char *literal)
{
	return demangle_may_give(symbol->raw, literal);
}

/* The last three are of BOLT's splitting in three, and of clang's basic-block sections. */
bool symbol_suffix_is_cold(const char *suffix)
{
	return text_starts(suffix, ".cold") || text_starts(suffix, ".warm") ||
	       text_equal(suffix, ".eh") || text_starts(suffix, ".__part.");
}

struct symbol *symbols_next_cold(struct binary *binary, const struct symbol *function,
				 const struct symbol *previous)
{
	struct symbol_index *index = index_of(binary);

	if (!index->cold_by_name.count)
		return NULL;

	AUTO(free) char *prefix = string_format("%s.", function->raw);
	size_t at = vector_bisect(&index->cold_by_name, strcmp((*it)->raw, prefix) < 0);

	for (; at < index->cold_by_name.count; at++) {
		struct symbol *cold = index->cold_by_name.items[at];

		if (!text_starts(cold->raw, prefix))
			break;
		if (!symbol_suffix_is_cold(cold->raw + strlen(function->raw)) ||
		    (function->is_local && cold->unit != function->unit))
			continue;
		if (!previous)
			return cold;
		if (cold == previous)
			previous = NULL;
	}
	return NULL;
}

/* Where code without a size must end: at the next symbol, or with its section. */
static uint64_t limit_after(struct binary *binary, uint64_t vaddr)
{
	struct symbols all = symbols_all(binary);
	size_t next = vector_bisect(&all, it->vaddr <= vaddr);
	uint64_t limit = next < all.count ? all.items[next].vaddr : UINT64_MAX;

	for (struct section section = { 0 }; section_next(binary->elf, &section);) {
		const GElf_Shdr *header = &section.header;

		if ((header->sh_flags & SHF_EXECINSTR) && vaddr - header->sh_addr < header->sh_size)
			limit = MIN(limit, header->sh_addr + header->sh_size);
	}
	return limit;
}

static struct range extent_of(struct binary *binary, struct symbols aliases)
{
	uint64_t start = aliases.items[0].vaddr, size = 0;

	for (size_t i = 0; i < aliases.count; i++)
		size = MAX(size, aliases.items[i].size);
	if (!size) {
		const struct fde_extent *frame = fde_extent(binary, start);

		size = (frame ? frame->vaddrs.end : limit_after(binary, start)) - start;
	}
	return (struct range){
		start, start + MIN(size, binary_segment_at(binary, start)->vaddrs.end - start)
	};
}

static struct symbol *find_covering(struct binary *binary, uint64_t vaddr, struct range *extent)
{
	struct symbols all = symbols_all(binary);
	size_t after = vector_bisect(&all, it->vaddr <= vaddr);

	if (!after)
		return NULL;

	size_t first = vector_bisect(&all, it->vaddr < all.items[after - 1].vaddr);
	struct symbols aliases = { all.items + first, after - first };

	*extent = extent_of(binary, aliases);
	return range_has(*extent, vaddr) ? aliases.items : NULL;
}

struct symbol *symbols_covering(struct binary *binary, uint64_t vaddr)
{
	struct range extent;

	return find_covering(binary, vaddr, &extent);
}

bool symbols_extent(struct binary *binary, uint64_t vaddr, struct range *out)
{
	if (find_covering(binary, vaddr, out))
		return true;

	const struct fde_extent *frame = fde_extent(binary, vaddr);

	if (frame)
		*out = frame->vaddrs;
	return frame;
}
