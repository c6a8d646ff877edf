// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/proto_option.h"

#include <fcntl.h>
#include <sys/param.h>

#include "base/buffer.h"
#include "base/text.h"

enum {
	CHUNK = 65536,
	MAX_FILE_MB = 16,
};

/* The name of a file may have spaces, but seldom has C's punctuation. */
static bool is_path(const char *value)
{
	if (access(value, F_OK) == 0)
		return true;
	if (!*value || strpbrk(value, "\n(;{#*"))
		return false;
	return !strpbrk(value, " \t") || strpbrk(value, "/.");
}

/* It may be a pipe, as <(cpp app.h) is, or have no end. */
static bool read_text(const char *path, struct buffer *out, struct error *err)
{
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = -1;

	while (fd >= 0 && (got = read(fd, buffer_room(out, CHUNK), CHUNK)) > 0) {
		if (memchr(out->bytes + out->length, '\0', got))
			return fail(err, "cannot read %.200s for --proto: it is not text", path);
		out->length += got;
		if (out->length > (size_t)MAX_FILE_MB << 20)
			return fail(err, "cannot read %.200s for --proto: it is larger than %d MB",
				    path, MAX_FILE_MB);
	}
	return got == 0 || fail_errno(err, "cannot read %.200s for --proto", path);
}

bool proto_option_add(struct c_declarations *declarations, const char *value, struct error *err)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";

	if (!is_path(value)) {
		int length = (int)MIN(strcspn(value, "\n"), 200);

		return c_declarations_parse(declarations, value, err) ||
		       fail(err, "bad value '%.*s%s' for --proto: %s", length, value,
			    value[length] ? "..." : "", err->text);
	}

	AUTO(buffer_free) struct buffer contents = { 0 };

	if (!read_text(value, &contents, err))
		return false;

	const char *text = buffer_string(&contents);

	text += text_starts(text, byte_order_mark) ? strlen(byte_order_mark) : 0;
	return c_declarations_parse(declarations, text, err) ||
	       fail(err, "bad declaration in %.200s: %s", value, err->text);
}
