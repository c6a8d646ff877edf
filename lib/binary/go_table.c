// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/go_table.h"

#include <sys/param.h>

#include "base/text.h"
#include "binary/go_header.h"

struct go_table {
	struct go_header header;
	struct go_bytes bytes;
	VECTOR(struct go_function) functions;
};

/* The start of runtime._func. Go 1.20 put a line number between this and the kind and flags. */
struct stored_function {
	uint32_t entry, name, arguments, defer_return;
	uint32_t stack_values, file_values, line_values, value_count, unit;
};

static bool read_at(const struct go_table *table, uint64_t offset, void *out, size_t size)
{
	if (offset > table->bytes.size || size > table->bytes.size - offset)
		return false;
	memcpy(out, table->bytes.start + offset, size);
	return true;
}

static const char *string_at(const struct go_table *table, uint64_t offset)
{
	if (offset >= table->bytes.size ||
	    !memchr(table->bytes.start + offset, '\0', table->bytes.size - offset))
		return NULL;
	return (const char *)table->bytes.start + offset;
}

static bool read_function(const struct go_table *table, uint64_t number, struct go_function *out)
{
	const struct go_header *header = &table->header;
	struct {
		uint32_t start, offset, end;
	} row;
	struct stored_function stored;
	uint8_t tail[2];

	if (!read_at(table, header->functions_offset + number * 8, &row, sizeof(row)))
		return false;

	uint64_t at = header->functions_offset + row.offset;
	uint64_t tail_at = at + sizeof(stored) + (header->magic == GO_1_18_MAGIC ? 0 : 4);

	if (!read_at(table, at, &stored, sizeof(stored)) ||
	    !read_at(table, tail_at, tail, sizeof(tail)))
		return false;
	*out = (struct go_function){
		.vaddrs = { header->text_vaddr + row.start, header->text_vaddr + row.end },
		.name = string_at(table, header->names_offset + stored.name),
		.stack_values = stored.stack_values,
		.file_values = stored.file_values,
		.line_values = stored.line_values,
		.unit = stored.unit,
		.kind = tail[0],
		.flags = tail[1],
	};
	/* Markers, and C that Go's own linker has linked, are listed without a frame. */
	return row.start < row.end && out->name && *out->name && out->stack_values;
}

static void table_build(struct binary *binary, void *index)
{
	struct go_table *table = index;
	struct go_function function;
	uint64_t end = 0;

	if (!binary->is_go || !go_header_find(binary, &table->header, &table->bytes))
		return;
	for (uint64_t i = 0; i < table->header.function_count; i++) {
		if (read_function(table, i, &function) && function.vaddrs.start >= end &&
		    binary_is_code(binary, function.vaddrs.start)) {
			vector_push(&table->functions, function);
			end = function.vaddrs.end;
		}
	}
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

const struct go_function *go_table_find(struct binary *binary, uint64_t vaddr)
{
	const struct go_table *table = table_of(binary);
	size_t after = vector_bisect(&table->functions, it->vaddrs.start <= vaddr);

	if (!after || !range_has(table->functions.items[after - 1].vaddrs, vaddr))
		return NULL;
	return &table->functions.items[after - 1];
}

static bool read_varint(const struct go_table *table, uint64_t *at, uint32_t *out)
{
	*out = 0;
	for (int shift = 0; shift < 32 && *at < table->bytes.size; shift += 7) {
		uint8_t byte = table->bytes.start[(*at)++];

		*out |= (uint32_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return true;
	}
	return false;
}

/*
 * Values are stored as pairs of a change, in zigzag form, and the length of code that it holds for.
 * Returns the value at `vaddr`, or -1 and in `end` the address at which the pairs ran out.
 */
static int32_t value_at(const struct go_table *table, const struct go_function *function,
			uint32_t values, uint64_t vaddr, uint64_t *end)
{
	uint64_t at = table->header.values_offset + values;
	uint32_t value = UINT32_MAX, change, length;

	*end = function->vaddrs.start;
	while (values && *end < function->vaddrs.end && read_varint(table, &at, &change) &&
	       (change || *end == function->vaddrs.start) && read_varint(table, &at, &length) &&
	       length) {
		value += (change >> 1) ^ -(change & 1);
		*end += (uint64_t)length * table->header.instruction_size;
		if (vaddr < *end)
			return (int32_t)value;
	}
	return -1;
}

int64_t go_table_frame_size(struct binary *binary, uint64_t vaddr)
{
	const struct go_function *function = go_table_find(binary, vaddr);
	uint64_t end;

	if (!function)
		return -1;
	return value_at(table_of(binary), function, function->stack_values, vaddr, &end);
}

const char *go_table_line(struct binary *binary, uint64_t vaddr, unsigned *line)
{
	const struct go_table *table = table_of(binary);
	const struct go_function *function = go_table_find(binary, vaddr);
	uint32_t name;
	uint64_t end;

	if (!function)
		return NULL;

	int32_t file = value_at(table, function, function->file_values, vaddr, &end);
	int32_t number = value_at(table, function, function->line_values, vaddr, &end);
	uint64_t at = table->header.units_offset + ((uint64_t)function->unit + file) * sizeof(name);

	if (file < 0 || number < 0 || !read_at(table, at, &name, sizeof(name)))
		return NULL;
	*line = number;
	return string_at(table, table->header.files_offset + name);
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
		uint64_t start = function->vaddrs.start, end;

		value_at(table, function, function->stack_values, UINT64_MAX, &end);
		vector_push(out, {
					 .raw = function->name,
					 .vaddr = start,
					 .size = MIN(end, function->vaddrs.end) - start,
				 });
	}
	if (out->count > first)
		mark_twins(binary, out->items + first);
}
