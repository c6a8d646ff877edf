// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/source_map.h"

#include "base/map.h"
#include "base/text.h"
#include "binary/debug_file.h"
#include "binary/demangle.h"
#include "dwarf/units.h"

enum {
	MAX_NESTING = 256,
	MAX_REFERENCE_CHAIN = 8,
};

/* libdw looks for a .dwo file on the host, where a container's paths mean nothing. */
static bool find_function(struct binary *binary, struct unit *unit, uint64_t vaddr, Dwarf_Die *out)
{
	if (binary->root_fd < 0 || !debug_file_split_name(&unit->outer))
		return unit_first_function(binary, unit, vaddr, out);
	die_each(child, &unit->outer)
	{
		if (dwarf_tag(&child) == DW_TAG_subprogram && dwarf_haspc(&child, vaddr) == 1) {
			*out = child;
			return true;
		}
	}
	return false;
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

static void strings_free(void *index)
{
	map_free(index);
}

/* Names and paths, by where their source is in memory. */
static struct map *strings_of(struct binary *binary)
{
	static const struct index_kind kind = { sizeof(struct map), NULL, strings_free };

	return binary_index(binary, &kind);
}

static const char *keep(struct binary *binary, const void *key, const struct buffer *text)
{
	char *copy = arena_copy(&binary->arena, text->bytes, text->length);

	map_put(strings_of(binary), (uintptr_t)key, copy);
	return copy;
}

static const char *name_of(struct binary *binary, Dwarf_Die *die)
{
	Dwarf_Die declaration = declaration_of(*die);
	const char *known = map_get(strings_of(binary), (uintptr_t)declaration.addr);
	const char *raw =
		die_string(die, DW_AT_linkage_name) ?: die_string(die, DW_AT_MIPS_linkage_name);
	const char *plain = die_name(die);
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
	return keep(binary, declaration.addr, &name);
}

static const char *path_of(struct binary *binary, Dwarf_Die *root, const char *file)
{
	const char *folder = die_string(root, DW_AT_comp_dir);
	const char *known = map_get(strings_of(binary), (uintptr_t)file);
	AUTO(buffer_free) struct buffer path = { 0 };

	if (known || !file || file[0] == '/' || !folder || folder[0] != '/')
		return known ?: file;
	buffer_format(&path, "%s/%s", folder, text_starts(file, "./") ? file + 2 : file);
	return keep(binary, file, &path);
}

/* The file that an inlined function was called from, or NULL. */
static const char *call_file(Dwarf_Die *root, Dwarf_Die *call, unsigned *line)
{
	Dwarf_Files *files;

	*line = die_number(call, DW_AT_call_line, 0);
	if (dwarf_getsrcfiles(root, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, die_number(call, DW_AT_call_file, UINT64_MAX), NULL, NULL);
}

void source_map_frames(struct binary *binary, uint64_t vaddr, frame_vector *out)
{
	struct unit *unit = units_first_at(binary, vaddr);
	Dwarf_Die *root = unit ? &unit->outer : NULL, found;
	Dwarf_Die *function = unit && find_function(binary, unit, vaddr, &found) ? &found : NULL;
	Dwarf_Line *row = root ? dwarf_getsrc_die(root, vaddr) : NULL;
	AUTO(vector_free) die_vector chain = { 0 };
	struct stack_frame frame = { 0 };
	int line;

	if (row && dwarf_lineno(row, &line) == 0) {
		frame.file = path_of(binary, root, dwarf_linesrc(row, NULL, NULL));
		frame.line = line;
	}
	if (function)
		add_inlined(*function, vaddr, &chain);
	while (chain.count) {
		Dwarf_Die *call = &chain.items[--chain.count];

		frame.function = name_of(binary, call);
		vector_push(out, frame);
		frame.file = path_of(binary, root, call_file(root, call, &frame.line));
	}
	frame.function = function ? name_of(binary, function) : NULL;
	vector_push(out, frame);
}
