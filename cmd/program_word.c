// SPDX-License-Identifier: GPL-2.0-or-later
#include "program_word.h"

#include <ctype.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/text.h"
#include "process/launch.h"

bool program_word_has_separator(char *const *argv)
{
	while (*argv && !text_equal(*argv, "--"))
		argv++;
	return *argv;
}

static bool is_executable(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, X_OK) == 0;
}

bool program_word_is_path(const char *word)
{
	return strchr(word, '/') && is_executable(word);
}

/* After a bad option the rest is unread, and a function may have a command's name, as write has. */
static bool may_name_target(char *const *argv)
{
	static const char *const options[] = { "-p", "-x", "-i", "--pid", "--file", "--input" };

	for (; *argv; argv++) {
		for (size_t i = 0; i < COUNT_OF(options); i++) {
			if (text_starts(*argv, options[i]))
				return true;
		}
		if (program_word_is_path(*argv))
			return true;
	}
	return false;
}

static void add_quoted(struct buffer *out, const char *word)
{
	bool is_plain = *word;

	for (const char *at = word; *at; at++)
		is_plain &= isalnum((unsigned char)*at) || strchr("%+,-./:=@_", *at);
	buffer_text(out, is_plain ? "" : "'");
	for (const char *at = word; *at; at++) {
		if (*at == '\'')
			buffer_text(out, "'\\'");
		buffer_char(out, *at);
	}
	buffer_text(out, is_plain ? "" : "'");
}

static void show_command(char *const *argv, int program, const char *folder, struct error *err)
{
	AUTO(buffer_free) struct buffer command = { 0 };

	for (int i = 1; argv[i]; i++) {
		buffer_format(&command, " %s%s", i == program ? "-- " : "",
			      i == program ? folder : "");
		add_quoted(&command, argv[i]);
	}
	error_set(err, 0, "%s; to run %.200s, write: utrace%s", err->text, argv[program],
		  buffer_string(&command));
}

void program_word_advise(char *const *argv, const word_vector *words, int unread, struct error *err)
{
	if (program_word_has_separator(argv) || may_name_target(argv + unread))
		return;
	vector_each(at, words) {
		const char *word = argv[*at];
		AUTO(free) char *path = NULL;
		struct error cause;
		bool is_found = launch_find(word, &path, &cause);

		if (!strchr(word, '/') && (is_found || is_executable(word))) {
			show_command(argv, *at, is_executable(word) ? "./" : "", err);
			return;
		}
		if (!is_found && (text_starts(word, "./") || text_starts(word, "../"))) {
			error_set(err, 0, "%s; %s", err->text, cause.text);
			return;
		}
	}
}
