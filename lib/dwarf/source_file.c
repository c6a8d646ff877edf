// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/source_file.h"

#include "base/map.h"
#include "base/text.h"
#include "dwarf/icf.h"
#include "dwarf/units.h"

/* Lexically, since the sources may be on another machine. A leading .. is dropped. */
static void add_components(struct buffer *out, const char *path)
{
	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		if (length == 2 && text_starts(path, "..")) {
			while (out->length && out->bytes[--out->length] != '/')
				;
		} else if (length != 1 || *path != '.') {
			buffer_char(out, '/');
			buffer_add(out, path, length);
		}
	}
}

static void paths_free(void *index)
{
	map_free(index);
}

/* `path` is an entry of the file table of the unit that `die` is in. */
static const char *resolve(struct binary *binary, Dwarf_Die *die, const char *path)
{
	static const struct index_kind kind = { sizeof(struct map), NULL, paths_free };
	struct map *paths = binary_index(binary, &kind);
	char *resolved = map_get(paths, (uintptr_t)path);
	AUTO(buffer_free) struct buffer whole = { 0 };
	const char *folder = NULL;
	Dwarf_Die unit;

	if (resolved || !path || !*path)
		return resolved;
	if (*path != '/' && dwarf_diecu(die, &unit, NULL, NULL))
		folder = die_string(&unit, DW_AT_comp_dir);
	/* libdw has joined them already if the file is in the table's first folder. */
	if (folder && !(text_starts(path, folder) && path[strlen(folder)] == '/'))
		add_components(&whole, folder);
	add_components(&whole, path);
	if (!whole.length)
		return NULL;
	resolved = arena_copy(&binary->arena, whole.bytes, whole.length);
	resolved += *(folder ?: path) != '/';
	map_put(paths, (uintptr_t)path, resolved);
	return resolved;
}

static const char *declared_path(struct binary *binary, Dwarf_Die *function)
{
	Dwarf_Die origin = die_origin(function);

	return resolve(binary, &origin, die_file(function));
}

/* gcc gives a lambda no file, nor does the assembler any function. */
static const char *line_path(struct binary *binary, uint64_t vaddr)
{
	struct unit *unit = units_at(binary, vaddr);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->outer, vaddr) : NULL;

	return row ? resolve(binary, &unit->outer, dwarf_linesrc(row, NULL, NULL)) : NULL;
}

static struct source_file describe(struct binary *binary, Dwarf_Die *function, uint64_t vaddr)
{
	return (struct source_file){ declared_path(binary, function) ?: line_path(binary, vaddr),
				     die_flag(function, DW_AT_artificial) };
}

struct source_file source_file_of_function(struct binary *binary, uint64_t vaddr, const char *name)
{
	Dwarf_Die function;

	if (icf_by_name(binary, vaddr, name, &function))
		return describe(binary, &function, vaddr);
	return (struct source_file){ .path = line_path(binary, vaddr) };
}

struct source_file source_file_of_instance(struct binary *binary, uint64_t vaddr,
					   const void *instance)
{
	Dwarf_Die die;

	return units_instance(binary, vaddr, instance, &die) ? describe(binary, &die, vaddr)
							     : (struct source_file){ 0 };
}
