// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/symbolize.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "binary/debug_search.h"
#include "binary/demangle.h"
#include "binary/imports.h"
#include "binary/symbols.h"
#include "dwarf/source_map.h"
#include "unwind/go_lines.h"

enum {
	STUB_SIZE = 16
};

static const char *stub_name(struct binary *binary, uint64_t vaddr)
{
	const struct import *import =
		imports_by_stub(binary, vaddr & -(uint64_t)(STUB_SIZE / 2))
			?: imports_by_stub(binary, vaddr & -(uint64_t)STUB_SIZE);
	AUTO(buffer_free) struct buffer name = { 0 };

	if (!import || !import->raw)
		return NULL;
	demangle(&name, import->raw, strlen(import->raw));
	buffer_text(&name, "@plt");
	return arena_copy(&binary->arena, name.bytes, name.length);
}

/*
 * The symbol's name wins over DWARF's, so that a function is called the same in a call and a stack.
 */
static void describe(struct binary *binary, uint64_t vaddr, frame_vector *frames)
{
	struct symbol *symbol = symbols_covering(binary, vaddr);

	if (!go_lines_frames(binary, vaddr, frames))
		source_map_frames(binary, vaddr, frames);

	struct stack_frame *outer = vector_last(frames);

	if (symbol)
		outer->function = symbol_name(binary, symbol);
	if (!outer->function)
		outer->function = stub_name(binary, vaddr);
}

static struct backtrace *intern(struct binary *binary, uint64_t file_offset)
{
	AUTO(vector_free) frame_vector found = { 0 };
	uint64_t vaddr;

	if (binary_vaddr(binary, file_offset, &vaddr) && binary_is_code(binary, vaddr))
		describe(binary, vaddr, &found);
	else
		vector_push(&found, { 0 });

	struct backtrace *place = arena_alloc(&binary->arena, sizeof(*place));
	struct stack_frame *frames = arena_alloc(&binary->arena, found.count * sizeof(*frames));
	const struct stack_frame **list = arena_alloc(&binary->arena, found.count * sizeof(*list));

	for (size_t i = 0; i < found.count; i++) {
		frames[i] = found.items[i];
		frames[i].object = binary->path;
		frames[i].build_id = binary_build_id(binary);
		frames[i].file_offset = file_offset;
		frames[i].is_inlined = i + 1 < found.count;
		list[i] = &frames[i];
	}
	*place = (struct backtrace){ list, found.count, false };
	return place;
}

static void frame_table_free(void *index)
{
	map_free(index);
}

struct backtrace symbolize(struct binary *binary, uint64_t file_offset)
{
	static const struct index_kind kind = { sizeof(struct map), NULL, frame_table_free };
	struct map *places = binary_index(binary, &kind);
	struct backtrace *place = map_get(places, file_offset);

	if (!place)
		map_put(places, file_offset, place = intern(binary, file_offset));
	return *place;
}

static struct binary *open_original(const char *build_id, const char *path)
{
	AUTO(binary_close) struct binary *binary = NULL;
	struct error ignored;
	int fd;

	if (text_equal(path, VDSO_PATH))
		binary_open_vdso(&binary, &ignored);
	else if ((fd = file_open_regular(-1, path)) >= 0)
		binary_open(fd, path, &binary, &ignored);
	if (!binary)
		return NULL;
	return text_equal(binary_build_id(binary) ?: "", build_id) ? TAKE(binary) : NULL;
}

static bool open_debug_file(const char *build_id, const char *path, struct reporter *reporter,
			    struct binary **out, struct error *err)
{
	struct debug_search lookup = {
		.subject = path, .build_id = build_id, .root_fd = -1, .reporter = reporter
	};
	AUTO(elf_file_close) struct elf_file *file = debug_search_file(&lookup);
	AUTO(free) char *usual = debug_search_usual_path(build_id);

	if (!file)
		return fail(err, "cannot find the traced build of %s (put its debug file at %s)",
			    path, usual);
	return binary_open_debug(fcntl(file->fd, F_DUPFD_CLOEXEC, 0), path, out, err);
}

bool symbolize_open(const char *build_id, const char *path, struct reporter *reporter,
		    struct binary **out, struct error *err)
{
	if (!build_id || !build_id_is_valid(build_id))
		return fail(err, "cannot find the traced build of %s: it has no valid build ID",
			    path);
	*out = open_original(build_id, path);
	if (!*out && !open_debug_file(build_id, path, reporter, out, err))
		return false;
	(*out)->reporter = reporter;
	return true;
}
