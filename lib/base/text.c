// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/text.h"

#include <ctype.h>
#include <sys/param.h>

bool text_equal_but_for_spaces(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, " ");
		b += strspn(b, " ");
		if (*a != *b || !*a)
			return *a == *b;
	}
}

bool text_ends(const char *text, const char *suffix)
{
	size_t length = strlen(text), wanted = strlen(suffix);

	return length >= wanted && text_equal(text + length - wanted, suffix);
}

bool text_is_decimal(const char *text)
{
	return *text && !text[strspn(text, "0123456789")];
}

const char *text_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

bool text_in_list(const char *text, const char *list)
{
	while (*list) {
		size_t length = strcspn(list, " ");

		if (strncmp(text, list, length) == 0 && !text[length])
			return true;
		list += length + (list[length] == ' ');
	}
	return false;
}

size_t text_distance(const char *a, const char *b, size_t limit)
{
	while (*a && tolower((unsigned char)*a) == tolower((unsigned char)*b))
		a++, b++;
	if (!*a || !*b)
		return MIN(strlen(a) + strlen(b), limit + 1);
	if (limit == 0)
		return 1;

	const size_t rests[] = {
		text_distance(a + 1, b + 1, limit - 1),
		text_distance(a + 1, b, limit - 1),
		text_distance(a, b + 1, limit - 1),
		a[0] == b[1] && a[1] == b[0] ? text_distance(a + 2, b + 2, limit - 1) : limit,
	};

	return 1 + MIN(MIN(rests[0], rests[1]), MIN(rests[2], rests[3]));
}
