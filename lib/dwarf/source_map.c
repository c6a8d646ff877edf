// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * libdw finds an address through .debug_aranges, which clang omits, and then searches its whole
 * unit each time. Here the units are indexed at once, and a unit's functions on first use.
 */
#include "dwarf/source_map.h"

#include <dwarf.h>

#include "base/map.h"
#include "base/text.h"
#include "binary/debug_file.h"
#include "binary/demangle.h"

enum {
	MAX_NESTING = 256,
	MAX_REFERENCE_CHAIN = 8,
};

struct span {
	struct range vaddrs;
	Dwarf_Die die;
};

typedef VECTOR(struct span) span_vector;
typedef VECTOR(Dwarf_Die) die_vector;

struct unit {
	Dwarf_Die root; /* with split DWARF, the one in the .dwo file */
	span_vector functions;
};

struct source_map {
	span_vector unit_spans;
	struct map units;   /* by where the root is in memory */
	struct map strings; /* names and paths, by where their source is in memory */
};

/* The linker leaves the entries of discarded code, with an address of 0 or -1. */
static void add_spans(struct binary *binary, Dwarf_Die *die, span_vector *spans)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		if (start && start < end && binary_is_code(binary, start))
			vector_push(spans, { { start, end }, *die });
	}
}

static int compare_spans(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	/* Of the copies that the linker merged, the first unit's is the one that it kept. */
	return ORDER(a->vaddrs.start, b->vaddrs.start)
		       ?: ORDER((uintptr_t)b->die.addr, (uintptr_t)a->die.addr);
}

static Dwarf_Die *die_at(const span_vector *spans, uint64_t vaddr)
{
	size_t after = vector_bisect(spans, it->vaddrs.start <= vaddr);

	if (!after || !range_has(spans->items[after - 1].vaddrs, vaddr))
		return NULL;
	return &spans->items[after - 1].die;
}

static void source_map_build(struct binary *binary, void *index)
{
	struct source_map *map = index;
	Dwarf *dwarf = debug_file_dwarf(binary);
	Dwarf_Die root;

	for (Dwarf_CU *cu = NULL; !dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &root, NULL);) {
		if (root.addr)
			add_spans(binary, &root, &map->unit_spans);
	}
	vector_sort(&map->unit_spans, compare_spans);
}

static void source_map_free(void *index)
{
	struct source_map *map = index;

	map_each(slot, &map->units)
		vector_free(&((struct unit *)slot->value)->functions);
	map_free(&map->units);
	map_free(&map->strings);
	vector_free(&map->unit_spans);
}

/*
 * Functions are also defined inside namespaces, classes and other functions. Returns the last
 * entry seen: a corrupt link to a sibling could lead back before it, and take exponential time.
 */
static void *add_functions(struct binary *binary, Dwarf_Die *parent, int depth, span_vector *spans)
{
	void *last = parent->addr;
	Dwarf_Die die;

	if (depth == MAX_NESTING)
		return last;
	for (int end = dwarf_child(parent, &die); !end && die.addr > last;
	     end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			add_spans(binary, &die, spans);
		last = tag == DW_TAG_inlined_subroutine
			       ? die.addr
			       : add_functions(binary, &die, depth + 1, spans);
	}
	return last;
}

static struct unit *unit_of(struct binary *binary, struct source_map *map, Dwarf_Die *root)
{
	struct unit *unit = map_get(&map->units, (uintptr_t)root->addr);
	Dwarf_Die split;

	if (unit)
		return unit;
	unit = arena_alloc(&binary->arena, sizeof(*unit));
	unit->root = *root;
	/* libdw looks for a .dwo file on the host, where a container's paths mean nothing. */
	if (binary->root_fd < 0 && debug_file_split_unit(binary, root, &split))
		unit->root = split;
	add_functions(binary, &unit->root, 0, &unit->functions);
	vector_sort(&unit->functions, compare_spans);
	map_put(&map->units, (uintptr_t)root->addr, unit);
	return unit;
}

/* Adds the inlined calls inside `scope` that cover the address, outermost first. */
static void add_inlined(Dwarf_Die scope, uint64_t vaddr, die_vector *chain)
{
	for (int depth = 0; depth < MAX_NESTING && !dwarf_child(&scope, &scope); depth++) {
		while (dwarf_tag(&scope) == DW_TAG_subprogram || dwarf_haspc(&scope, vaddr) != 1) {
			if (dwarf_siblingof(&scope, &scope))
				return;
		}
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			vector_push(chain, scope);
	}
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool number_of(Dwarf_Die *die, unsigned name, Dwarf_Word *out)
{
	Dwarf_Attribute attribute;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), out) == 0;
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
	Dwarf_Attribute link;
	Dwarf_Die next;

	for (int i = 0; i < MAX_REFERENCE_CHAIN; i++) {
		if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &link)
					       ?: dwarf_attr(&die, DW_AT_specification, &link),
				       &next))
			break;
		die = next;
	}
	return die;
}

/* Adds the namespaces and classes around `target`. Entries lie in memory in the tree's order. */
static void add_qualifiers(Dwarf_Die *target, struct buffer *out)
{
	Dwarf_Die scope, next;

	/* Go's names are whole already. */
	if (!dwarf_diecu(target, &scope, NULL, NULL) || dwarf_srclang(&scope) == DW_LANG_Go)
		return;
	for (int depth = 0; depth < MAX_NESTING && !dwarf_child(&scope, &scope); depth++) {
		while (!dwarf_siblingof(&scope, &next) && next.addr <= target->addr)
			scope = next;
		if (scope.addr >= target->addr)
			return;

		const char *name = dwarf_diename(&scope);

		if (name || dwarf_tag(&scope) == DW_TAG_namespace)
			buffer_format(out, "%s::", name ?: "(anonymous namespace)");
	}
}

static const char *keep(struct binary *binary, struct source_map *map, const void *key,
			const struct buffer *text)
{
	char *copy = arena_copy(&binary->arena, text->bytes, text->length);

	map_put(&map->strings, (uintptr_t)key, copy);
	return copy;
}

static const char *name_of(struct binary *binary, struct source_map *map, Dwarf_Die *die)
{
	Dwarf_Die declaration = declaration_of(*die);
	const char *known = map_get(&map->strings, (uintptr_t)declaration.addr);
	const char *raw =
		string_of(die, DW_AT_linkage_name) ?: string_of(die, DW_AT_MIPS_linkage_name);
	const char *plain = string_of(die, DW_AT_name);
	AUTO(buffer_free) struct buffer name = { 0 };

	if (known || (!raw && !plain))
		return known;
	/* In C a linkage name is an assembler label, such as glibc's __GI_ ones. */
	if (raw && (demangle_is_mangled(raw) || !plain)) {
		demangle(&name, raw, demangle_stem_length(raw));
	} else {
		add_qualifiers(&declaration, &name);
		buffer_text(&name, plain);
	}
	return keep(binary, map, declaration.addr, &name);
}

static const char *path_of(struct binary *binary, struct source_map *map, Dwarf_Die *root,
			   const char *file)
{
	const char *folder = string_of(root, DW_AT_comp_dir);
	const char *known = map_get(&map->strings, (uintptr_t)file);
	AUTO(buffer_free) struct buffer path = { 0 };

	if (known || !file || file[0] == '/' || !folder || folder[0] != '/')
		return known ?: file;
	buffer_format(&path, "%s/%s", folder, text_starts(file, "./") ? file + 2 : file);
	return keep(binary, map, file, &path);
}

/* The file that an inlined function was called from, or NULL. */
static const char *call_site(Dwarf_Die *root, Dwarf_Die *call, unsigned *line)
{
	Dwarf_Word file, number;
	Dwarf_Files *files;

	*line = number_of(call, DW_AT_call_line, &number) ? number : 0;
	if (!number_of(call, DW_AT_call_file, &file) || dwarf_getsrcfiles(root, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, file, NULL, NULL);
}

void source_map_frames(struct binary *binary, uint64_t vaddr, frame_vector *out)
{
	static const struct index_kind kind = { sizeof(struct source_map), source_map_build,
						source_map_free };
	struct source_map *map = binary_index(binary, &kind);
	Dwarf_Die *root = die_at(&map->unit_spans, vaddr);
	Dwarf_Die *function = root ? die_at(&unit_of(binary, map, root)->functions, vaddr) : NULL;
	Dwarf_Line *row = root ? dwarf_getsrc_die(root, vaddr) : NULL;
	AUTO(vector_free) die_vector chain = { 0 };
	struct stack_frame frame = { 0 };
	int line;

	if (row && dwarf_lineno(row, &line) == 0) {
		frame.file = path_of(binary, map, root, dwarf_linesrc(row, NULL, NULL));
		frame.line = line;
	}
	if (function)
		add_inlined(*function, vaddr, &chain);
	while (chain.count) {
		Dwarf_Die *call = &chain.items[--chain.count];

		frame.function = name_of(binary, map, call);
		vector_push(out, frame);
		frame.file = path_of(binary, map, root, call_site(root, call, &frame.line));
	}
	frame.function = function ? name_of(binary, map, function) : NULL;
	vector_push(out, frame);
}
