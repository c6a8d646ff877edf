// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/go_table.h"

#include <sys/param.h>

#include "base/text.h"
#include "binary/go_version.h"

/* PCDATA_InlTreeIndex and FUNCDATA_InlTree. */
enum {
	INLINE_VALUES = 2,
	INLINE_TREE = 3
};

struct go_table {
	struct pclntab source;
	VECTOR(struct go_function) functions;
	const char *fault;
};

/* The start of runtime._func. Go 1.20 put a line number between this and the kind and flags. */
struct stored_function {
	uint32_t entry, name, arguments, defer_return;
	uint32_t stack_values, file_values, line_values, value_count, unit;
};

/* The item at `index` of a list of `count` that starts at `offset`, or else `otherwise`. */
static uint32_t list_item(const struct pclntab *source, uint64_t offset, uint32_t count,
			  uint32_t index, uint32_t otherwise)
{
	uint32_t item;

	return index < count && pclntab_read(source, offset + index * sizeof(item), &item,
					     sizeof(item))
		       ? item
		       : otherwise;
}

static bool read_function(const struct pclntab *source, uint64_t number, struct go_function *out)
{
	const struct go_header *header = &source->header;
	struct {
		uint32_t start, offset, end;
	} row;
	struct stored_function stored;
	struct {
		uint8_t kind, flags, padding, data_count;
	} tail;

	if (!pclntab_read(source, header->functions_offset + number * 8, &row, sizeof(row)))
		return false;

	uint64_t at = header->functions_offset + row.offset;
	uint64_t tail_at = at + sizeof(stored) + (header->magic == GO_1_18_MAGIC ? 0 : 4);
	uint64_t lists_at = tail_at + sizeof(tail);

	if (!pclntab_read(source, at, &stored, sizeof(stored)) ||
	    !pclntab_read(source, tail_at, &tail, sizeof(tail)))
		return false;
	*out = (struct go_function){
		.vaddrs = { header->text_vaddr + row.start, header->text_vaddr + row.end },
		.name = pclntab_string(source, header->names_offset + stored.name),
		.stack_values = stored.stack_values,
		.file_values = stored.file_values,
		.line_values = stored.line_values,
		.inline_values = list_item(source, lists_at, stored.value_count, INLINE_VALUES, 0),
		.inline_tree = list_item(source, lists_at + stored.value_count * 4ull,
					 tail.data_count, INLINE_TREE, UINT32_MAX),
		.unit = stored.unit,
		.defer_return = stored.defer_return,
		.kind = tail.kind,
		.flags = tail.flags,
	};
	return stored.entry == row.start && row.start <= row.end && out->name &&
	       (*out->name || !out->stack_values) &&
	       header->values_offset + out->stack_values < source->size;
}

/* What is left of a damaged table still gives names. */
static const char *read_functions(struct binary *binary, struct go_table *table)
{
	struct go_function function;
	bool is_damaged = table->source.is_damaged;
	uint64_t end = 0;

	for (uint64_t i = 0; i < table->source.header.function_count; i++) {
		if (!read_function(&table->source, i, &function) || function.vaddrs.start < end) {
			is_damaged = true;
			continue;
		}
		/* Markers, and C that Go's own linker has linked, are listed without a frame. */
		if (function.vaddrs.start == function.vaddrs.end || !function.stack_values)
			continue;
		if (!binary_is_code(binary, function.vaddrs.start)) {
			is_damaged = true;
			continue;
		}
		vector_push(&table->functions, function);
		end = function.vaddrs.end;
	}
	return is_damaged || !table->functions.count ? GO_TABLE_DAMAGED : NULL;
}

static const char *check_version(struct binary *binary)
{
	int version = go_version(binary);

	if (!version || version >= OLDEST_KNOWN_GO)
		return NULL;

	AUTO(free)
	char *fault =
		string_format("it was built by Go 1.%d, and only 1.%d and later are understood",
			      version, OLDEST_KNOWN_GO);

	return arena_copy(&binary->arena, fault, strlen(fault));
}

static void table_build(struct binary *binary, void *index)
{
	struct go_table *table = index;

	if (!binary->is_go)
		return;
	table->fault = check_version(binary) ?: pclntab_find(binary, &table->source);
	if (table->fault)
		table->source = (struct pclntab){ 0 };
	else
		table->fault = read_functions(binary, table);
}

static void table_free(void *index)
{
	vector_free(&((struct go_table *)index)->functions);
}

static const struct go_table *table_of(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(struct go_table), table_build, table_free };

	return binary_index(binary, &kind);
}

const char *go_table_fault(struct binary *binary)
{
	return table_of(binary)->fault;
}

const struct go_function *go_table_find(struct binary *binary, uint64_t vaddr)
{
	const struct go_table *table = table_of(binary);

	return range_find(&table->functions, vaddr);
}

const struct go_function *go_table_find_assembly(struct binary *binary, const char *name)
{
	const struct go_table *table = table_of(binary);

	vector_each(function, &table->functions) {
		if ((function->flags & GO_ASSEMBLY) && text_equal(function->name, name))
			return function;
	}
	return NULL;
}

const struct pclntab *go_table_source(struct binary *binary)
{
	return &table_of(binary)->source;
}

int64_t go_table_frame_size(struct binary *binary, uint64_t vaddr)
{
	const struct go_function *function = go_table_find(binary, vaddr);

	if (!function)
		return -1;
	return pclntab_value(go_table_source(binary), function->vaddrs, function->stack_values,
			     vaddr);
}

struct namesake {
	const struct go_function *function;
	struct symbol *symbol;
};

static int compare_namesakes(const void *left, const void *right)
{
	const struct namesake *a = left, *b = right;

	return strcmp(a->function->name, b->function->name)
		       ?: ORDER(a->function->kind, b->function->kind);
}

/*
 * A function that both Go and assembly call has a wrapper of the same name, and only a symbol
 * table says which of the two has the stack-based convention, ABI0: the function if it is
 * assembly, else the wrapper. Wrappers are the last kind, whose number changes between versions.
 */
static void mark_twins(struct binary *binary, struct symbol *symbols)
{
	const struct go_table *table = table_of(binary);
	AUTO(vector_free) VECTOR(struct namesake) all = { 0 };
	uint8_t wrapper_kind = 0;

	vector_each(function, &table->functions) {
		wrapper_kind = MAX(wrapper_kind, function->kind);
		/* Instances of a generic function may share a name too. */
		if (!strchr(function->name, '['))
			vector_push(&all,
				    { function, symbols + (function - table->functions.items) });
	}
	vector_sort(&all, compare_namesakes);
	for (size_t i = 1; i < all.count; i++) {
		const struct namesake *wrapped = &all.items[i - 1], *wrapper = &all.items[i];

		if (wrapper->function->kind != wrapper_kind ||
		    !text_equal(wrapped->function->name, wrapper->function->name))
			continue;

		struct symbol *twin =
			(wrapped->function->flags & GO_ASSEMBLY ? wrapped : wrapper)->symbol;
		AUTO(free) char *name = string_format("%s.abi0", wrapper->function->name);

		twin->raw = arena_copy(&binary->arena, name, strlen(name));
	}
}

void go_table_symbols(struct binary *binary, symbol_vector *out)
{
	const struct go_table *table = table_of(binary);
	size_t first = out->count;

	vector_each(function, &table->functions) {
		uint64_t start = function->vaddrs.start;
		uint64_t end = pclntab_values_end(&table->source, function->vaddrs,
						  function->stack_values);

		vector_push(out, {
					 .raw = function->name,
					 .vaddr = start,
					 .size = end - start,
				 });
	}
	if (out->count > first)
		mark_twins(binary, out->items + first);
}
