// SPDX-License-Identifier: GPL-2.0-or-later
#include "pattern/short_name.h"

#include <ctype.h>
#include <fnmatch.h>
#include <sys/param.h>

#include "base/text.h"
#include "pattern/local_name.h"
#include "pattern/parameter_list.h"
#include "pattern/spelling.h"

#define ANONYMOUS "(anonymous namespace)::"

static bool is_word(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* What follows is part of its name, as in operator< and operator std::string. */
static bool is_operator(const char *name, const char *at)
{
	return *at == 'o' && text_starts(at, "operator") && !is_word(at[strlen("operator")]) &&
	       (at == name || at[-1] == ':') && !strchr(":.", at[strlen("operator")]);
}

static int nesting_change(const char *name, const char *at)
{
	if (*at == '>' && at > name && at[-1] == '-')
		return 0;
	return !!strchr("<[({", *at) - !!strchr(">])}", *at);
}

static bool begins_component(const char *name, const char *at)
{
	return at == name || at[-1] == '/' || (at[-1] == ':' && *at != ':') ||
	       (at[-1] == '.' && !isdigit((unsigned char)*at));
}

static unsigned tail_rank(const struct pattern *pattern, const char *name)
{
	unsigned rank = RANK_NONE;
	int depth = 0;

	for (const char *at = name; *at; depth += nesting_change(name, at++)) {
		if (depth || !begins_component(name, at))
			continue;
		if (text_equal_but_for_spaces(pattern->name, at))
			return RANK_PATH;
		if (pattern->is_glob && fnmatch(pattern->name, at, 0) == 0)
			rank = RANK_WILDCARD;
		if (is_operator(name, at))
			break;
	}
	return rank;
}

/* The template arguments of an operator follow its sign, and a space if that ends in <. */
static void add_operator(struct buffer *out, const char *name)
{
	const char *sign = name + strlen("operator");
	size_t length = *sign == '<' ? strspn(sign, "<=>") : strcspn(sign, "<");

	buffer_add(out, name, sign - name + (text_ends(name, ">") ? length : strlen(sign)));
}

static void add_without_arguments(struct buffer *out, const char *name)
{
	int depth = 0;

	for (const char *at = name; *at; at++) {
		if (depth) {
			depth += nesting_change(name, at);
		} else if (is_operator(name, at)) {
			add_operator(out, at);
			break;
		} else if (text_starts(at, ANONYMOUS)) {
			at += strlen(ANONYMOUS) - 1;
		} else if (strchr("<[", *at) && at > name && is_word(at[-1])) {
			depth = 1;
		} else {
			buffer_char(out, *at);
		}
	}
	buffer_char(out, '\0');
}

/* main.T.f for main.(*T).f. */
static void add_value_receiver(struct buffer *out, const char *name)
{
	const char *open = strstr(name, ".(*"), *close = open ? strstr(open, ").") : NULL;

	if (!close)
		return;
	buffer_add(out, name, open + 1 - name);
	buffer_add(out, open + strlen(".(*"), close - open - strlen(".(*"));
	buffer_add(out, close + 1, strlen(close + 1) + 1);
}

/* As --pretty gives it. */
static void add_readable(struct buffer *out, const char *name)
{
	AUTO(buffer_free) struct buffer local = { 0 };

	if (!strstr(name, "::") || !strpbrk(name, "(<"))
		return;
	local_name_add_short(&local, name);
	parameter_list_add_readable(out, buffer_string(&local));
	buffer_char(out, '\0');
	if (local.length < strlen(name)) {
		parameter_list_add_readable(out, name);
		buffer_char(out, '\0');
	}
}

/* Every form has the pattern's first word, which few names do. */
static bool may_match(const struct pattern *pattern, const char *name)
{
	size_t length = 0;

	while (is_word(pattern->name[length]))
		length++;
	return memmem(name, strlen(name), pattern->name, length);
}

unsigned short_name_rank(const struct pattern *pattern, const char *name)
{
	AUTO(buffer_free) struct buffer bare = { 0 };
	AUTO(buffer_free) struct buffer forms = { 0 };

	if (!may_match(pattern, name))
		return RANK_NONE;

	unsigned best = tail_rank(pattern, name);

	add_without_arguments(&bare, name);
	buffer_add(&forms, bare.bytes, bare.length);
	add_value_receiver(&forms, bare.bytes);
	add_readable(&forms, name);
	spelling_add_type_paths(&forms, name);
	spelling_add_trait_paths(&forms, name, pattern->is_glob);
	for (size_t at = 0; at < forms.length; at += strlen(forms.bytes + at) + 1) {
		unsigned rank = tail_rank(pattern, forms.bytes + at);

		best = MAX(best, rank);
	}
	return best;
}
