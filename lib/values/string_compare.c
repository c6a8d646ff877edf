// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/string_compare.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "base/buffer.h"
#include "base/memory.h"

static bool goes_past(const struct value *a, const struct value *b)
{
	return !b->is_cut && a->text.length + a->is_cut > b->text.length;
}

enum verdict strings_equal(const struct value *a, const struct value *b)
{
	if (goes_past(a, b) || goes_past(b, a) ||
	    memcmp(a->text.bytes, b->text.bytes, MIN(a->text.length, b->text.length)) != 0)
		return VERDICT_NO;
	return a->is_cut || b->is_cut ? VERDICT_OPEN : VERDICT_YES;
}

static bool has_byte(const struct value *value, int byte)
{
	return memchr(value->text.bytes, byte, value->text.length);
}

static const char *without_zeros(struct buffer *out, const struct value *value, int stand_in)
{
	for (size_t i = 0; i < value->text.length; i++)
		buffer_char(out, (char)(value->text.bytes[i] ?: stand_in));
	return buffer_string(out);
}

/* fnmatch() stops at a zero, which a counted string may hold, so an unused byte stands in. */
static bool fits(const struct value *text, const struct value *glob)
{
	AUTO(buffer_free) struct buffer text_copy = { 0 };
	AUTO(buffer_free) struct buffer glob_copy = { 0 };
	int unused = 1;

	if (!has_byte(text, 0) && !has_byte(glob, 0))
		return fnmatch(glob->text.bytes, text->text.bytes, 0) == 0;
	while (unused < UCHAR_MAX && (has_byte(glob, unused) || strchr("*?[]\\!^-", unused) ||
				      (has_byte(glob, 0) && has_byte(text, unused))))
		unused++;
	return fnmatch(without_zeros(&glob_copy, glob, unused),
		       without_zeros(&text_copy, text, unused), 0) == 0;
}

static bool ends_in_star(const struct value *glob)
{
	bool is_star = false;

	for (size_t i = 0; i < glob->text.length; i++) {
		is_star = glob->text.bytes[i] == '*';
		i += glob->text.bytes[i] == '\\';
	}
	return is_star;
}

enum verdict strings_match(const struct value *text, const struct value *glob)
{
	if (!text->is_cut && !glob->is_cut)
		return verdict_of(fits(text, glob));
	if (!glob->is_cut && ends_in_star(glob) && fits(text, glob))
		return VERDICT_YES;

	/* What comes before the first wildcard can still rule a match out. */
	struct value head = *glob;

	head.text.length = strcspn(glob->text.bytes, "*?[\\");
	if (head.text.length == glob->text.length)
		return strings_equal(text, &head);
	return memcmp(text->text.bytes, head.text.bytes, MIN(text->text.length, head.text.length))
		       ? VERDICT_NO
		       : VERDICT_OPEN;
}
