// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/perf_map.h"

#include <errno.h>
#include <sys/param.h>

#include "arch/frame_setup.h"
#include "base/file.h"
#include "base/text.h"
#include "process/perf_map_file.h"
#include "process/proc.h"
#include "unwind/jit_symbols.h"

enum {
	/* Of a larger file only the end is read, which has the newest code. */
	KEPT_SIZE = 32 << 20,
	MAX_SYMBOLS = 1 << 21,
	PIECE_SIZE = 64 << 10, /* a longer line is passed over */
	TAIL_SIZE = 256,
	MAX_PROLOGUE_SIZE = 256,
};

struct perf_map {
	struct perf_map_file file;
	struct frame_table *frames;
	struct reporter *reporter;
	struct jit_symbols symbols;
	uint64_t look_ns;
	bool has_warned;
	bool has_met_bare_code;

	/* The part of the file that the symbols are from. */
	ino_t inode;
	off_t from, until;
	bool is_in_line; /* `until` is inside a line whose beginning was not read */
	struct buffer tail;
};

struct perf_map *perf_map_new(pid_t pid, uint64_t exec_ns, struct frame_table *frames,
			      struct reporter *reporter)
{
	struct perf_map *map = NEW(struct perf_map);

	perf_map_file_init(&map->file, pid, exec_ns);
	map->frames = frames;
	map->reporter = reporter;
	return map;
}

static void warn(struct perf_map *map, const char *outcome, const char *reason)
{
	if (!map->has_warned)
		report(map->reporter, REPORT_WARNING, "%s of process %d is %s: %s", map->file.path,
		       map->file.pid, outcome, reason);
	map->has_warned = true;
}

static void read_tail(int fd, off_t until, struct buffer *out)
{
	size_t size = MIN(until, TAIL_SIZE);

	out->length = 0;
	if (file_read_at(fd, buffer_room(out, size), size, until - (off_t)size))
		out->length = size;
}

/* Java writes the whole file anew each time that it is asked to. */
static bool has_only_grown(const struct perf_map *map, int fd, const struct stat *info)
{
	AUTO(buffer_free) struct buffer tail = { 0 };

	if (info->st_ino != map->inode || info->st_size < map->until)
		return false;
	read_tail(fd, map->until, &tail);
	return tail.length == map->tail.length &&
	       (!tail.length || memcmp(tail.bytes, map->tail.bytes, tail.length) == 0);
}

static void start_over(struct perf_map *map, const struct stat *info)
{
	jit_symbols_free(&map->symbols);
	map->inode = info->st_ino;
	map->from = map->until = MAX(info->st_size - KEPT_SIZE, 0);
	map->is_in_line = map->from > 0;
	if (map->from)
		warn(map, "read only in part", "it is too large, so older code has no names");
}

/* Returns how much of it was used. A line that has no end yet is still being written. */
static size_t add_lines(struct perf_map *map, const char *piece, size_t size)
{
	const char *line = piece;

	for (const char *end; (end = memchr(line, '\n', piece + size - line)); line = end + 1) {
		if (map->symbols.count == MAX_SYMBOLS) {
			jit_symbols_free(&map->symbols);
			warn(map, "read only in part",
			     "it has too many lines, so older code has no names");
		}
		if (!map->is_in_line)
			jit_symbols_add(&map->symbols, line, end - line);
		map->is_in_line = false;
	}
	if (line > piece || size < PIECE_SIZE)
		return line - piece;
	map->is_in_line = true;
	return size;
}

static void read_news(struct perf_map *map)
{
	struct stat info;
	struct error err;
	AUTO(close) int fd = perf_map_file_open(&map->file, &info, &err);

	/* What was read before the file was removed still holds. */
	if (fd < 0) {
		if (err.code != ENOENT)
			warn(map, "not used", err.text);
		return;
	}
	if (!has_only_grown(map, fd, &info) || info.st_size - map->from > (off_t)2 * KEPT_SIZE)
		start_over(map, &info);

	AUTO(free) char *piece = memory_resize(NULL, PIECE_SIZE, 1);

	for (size_t used = 1; used && map->until < info.st_size; map->until += (off_t)used) {
		ssize_t size = pread(fd, piece, PIECE_SIZE, map->until);

		used = size > 0 ? add_lines(map, piece, size) : 0;
	}
	read_tail(fd, map->until, &map->tail);
}

/* V8's code and Java's interpreter always have one, but other code may set it up for them. */
static bool is_always_framed(const char *name)
{
	static const char *const prefixes[] = {
		"JS:",	   "LazyCompile:", "Function:", "InterpretedFunction:",
		"Script:", "Eval:",	   "Builtin:",	"BytecodeHandler:",
	};

	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		if (text_starts(name, prefixes[i]))
			return true;
	}
	return text_equal(name, "Interpreter");
}

/*
 * Where a function keeps no frame pointer, following the register would skip callers without a
 * sign. Code that has gone cannot be looked at, and is followed like code that has no name.
 */
static uint64_t find_framed_part(const struct perf_map *map, const struct jit_symbol *symbol)
{
	uint8_t code[MAX_PROLOGUE_SIZE];
	size_t size = MIN(symbol->size, sizeof(code));

	if (is_always_framed(symbol->name) ||
	    !proc_read_memory(map->file.pid, symbol->start, code, size))
		return symbol->start;

	size_t end = arch_frame_setup_end(code, size);

	return end ? symbol->start + end : UINT64_MAX;
}

static void mention_bare_code(struct perf_map *map, const struct jit_symbol *symbol)
{
	if (!map->has_met_bare_code)
		report(map->reporter, REPORT_STATUS,
		       "stacks of process %d are cut at generated code that keeps no frame pointer, "
		       "such as '%s' (Java keeps one with -XX:+PreserveFramePointer)",
		       map->file.pid, symbol->name);
	map->has_met_bare_code = true;
}

bool perf_map_identify(struct perf_map *map, uint64_t address, uint64_t time_ns,
		       struct generated_code *out)
{
	if (map->look_ns < time_ns) {
		map->look_ns = clock_now_ns();
		read_news(map);
	}

	struct jit_symbol *symbol = jit_symbols_find(&map->symbols, address);

	if (!symbol)
		return false;

	struct stack_frame frame = { symbol->name, map->file.path, .file_offset = address };

	symbol->framed_from = symbol->framed_from ?: find_framed_part(map, symbol);
	if (symbol->framed_from == UINT64_MAX)
		mention_bare_code(map, symbol);
	*out = (struct generated_code){ frame_table_frames(map->frames, frame), symbol->start,
					symbol->framed_from };
	return true;
}

void perf_map_free(struct perf_map *map)
{
	if (!map)
		return;
	perf_map_file_free(&map->file);
	jit_symbols_free(&map->symbols);
	buffer_free(&map->tail);
	free(map);
}
