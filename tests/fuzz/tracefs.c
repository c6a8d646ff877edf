// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracefs.h"

#include <fcntl.h>

#include "base/text.h"
#include "engine/uprobe/tracefs_io.h"
#include "fuzz.h"

/* The kernel's limits on a definition. */
enum {
	LONGEST_LINE = 4094,
	LONGEST_FETCH = 63,
	MOST_FIELDS = 128
};

static int buffer_fd = -1;

static void check_definition(const char *line, size_t length)
{
	size_t fields = 0;

	for (const char *at = line; (at = memchr(at, '=', line + length - at)); fields++)
		REQUIRE(strcspn(++at, " \n") <= LONGEST_FETCH);
	REQUIRE(length <= LONGEST_LINE);
	REQUIRE(fields <= MOST_FIELDS);
}

bool tracefs_io_write(const char *text, const char *path_format, ...)
{
	if (!text_equal(path_format, "uprobe_events"))
		return true;
	for (; *text; text = strchr(text, '\n') + 1)
		check_definition(text, strcspn(text, "\n"));
	return true;
}

static long type_of(const char *event)
{
	if (text_starts(event, "task_newtask"))
		return RAW_BIRTH;
	if (text_starts(event, "sched_process_"))
		return strstr(event, "exit") ? RAW_END : RAW_EXEC;
	return RAW_FIRST_PROBE + strtol(event + strlen("e"), NULL, 10);
}

#define FIELD(name, offset, size) \
	"\tfield:int " #name ";\toffset:" #offset ";\tsize:" #size ";\tsigned:0;\n"

char *tracefs_io_read(const char *path_format, ...)
{
	/* clang-format off */
	static const char fields[] =
		FIELD(common_type, 0, 2) FIELD(common_pid, 4, 4) "\n"
		FIELD(__probe_ip, 8, 8) FIELD(__probe_func, 8, 8) FIELD(clone_flags, 8, 8)
		FIELD(id, 16, 4) FIELD(pid, 16, 4) FIELD(old_pid, 16, 4) FIELD(name, 20, 4);
	/* clang-format on */
	va_list args;

	va_start(args, path_format);
	AUTO(free) char *path = string_format_list(path_format, args);
	va_end(args);

	if (text_ends(path, "/stats"))
		return string_copy("entries: 0\noverrun: 100\n");
	if (!text_ends(path, "/format"))
		return NULL;
	*strrchr(path, '/') = '\0';
	return string_format("name: e\nID: %ld\nformat:\n%s\nprint fmt: \"\"\n",
			     type_of(text_basename(path)), fields);
}

DIR *tracefs_io_list(__attribute__((unused)) const char *path_format, ...)
{
	return opendir("tests/fuzz/per_cpu");
}

int tracefs_io_open(int flags, __attribute__((unused)) const char *path_format, ...)
{
	int ends[2];

	REQUIRE(pipe2(ends, flags & O_NONBLOCK) == 0);
	close_by_scope(&buffer_fd);
	buffer_fd = ends[1];
	return ends[0];
}

void tracefs_give_page(const void *page)
{
	REQUIRE(write(buffer_fd, page, getpagesize()) == getpagesize());
}
