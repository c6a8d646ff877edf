// SPDX-License-Identifier: GPL-2.0-or-later
#include "pattern/local_name.h"

#include "base/memory.h"
#include "base/text.h"

static const char *skip_parentheses(const char *open)
{
	const char *at = open + 1;

	for (int depth = 1; depth; at++) {
		if (!*at)
			return NULL;
		depth += (*at == '(') - (*at == ')');
	}
	return at;
}

static const char *skip_qualifiers(const char *at)
{
	static const char *const qualifiers[] = { " const", " volatile", " &&", " &" };

	for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
		at += text_starts(at, qualifiers[i]) ? strlen(qualifiers[i]) : 0;
	return at;
}

/* The end of the parameters that begin here, if they are a lambda's or a scope's; or NULL. */
static const char *skip_parameters(const char *open)
{
	const char *end =
		text_starts(open, "(anonymous namespace)") ? NULL : skip_parentheses(open);

	if (!end || *end == '#')
		return end;
	end = skip_qualifiers(end);
	return text_starts(end, "::") ? end : NULL;
}

void local_name_add_short(struct buffer *out, const char *name)
{
	for (const char *open; (open = strchr(name, '('));) {
		const char *end = skip_parameters(open);

		buffer_add(out, name, open - name + !end);
		name = end ?: open + 1;
	}
	buffer_text(out, name);
}
