// SPDX-License-Identifier: GPL-2.0-or-later
#include "pattern/pattern.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/param.h>

#include "base/text.h"
#include "pattern/parameter_list.h"
#include "pattern/regex_limits.h"
#include "pattern/short_name.h"
#include "pattern/spelling.h"

static void pattern_free(struct pattern *pattern)
{
	if (pattern->regex)
		regfree(pattern->regex);
	free(pattern->regex);
	free(pattern->text);
	free(pattern->name);
	free(pattern->version);
	free(pattern->file);
	free(pattern->source);
	free(pattern->parameters);
	free(pattern->part);
	if (pattern->abbreviated)
		pattern_free(pattern->abbreviated);
	free(pattern->abbreviated);
}

/* The length of the SOURCE of SOURCE:NAME, or 0. A dot or a slash tells it from Go's type:*. */
static size_t source_length(const char *text)
{
	size_t length = strcspn(text, ":@(<{");
	const char *name = text + length + 1;
	AUTO(free) char *source = string_slice(text, length);

	if (text[length] != ':' || *name == ':' || !strpbrk(source, "./") || text_ends(source, "["))
		return 0;
	if (text[0] == '/' && (text_ends(text, "/") || strstr(text, "/@")))
		return 0;
	return isdigit((unsigned char)*name) ? 0 : length;
}

/* The length of the part before any @@VERSION or @FILE. */
static size_t subject_length(const char *text)
{
	const char *regex_end = text[0] == '/' ? strstr(text + 1, "/@") : NULL;

	if (regex_end)
		return regex_end + 1 - text;
	return text[0] == '/' ? strlen(text) : strcspn(text, "@");
}

static bool parse_qualifiers(struct pattern *pattern, const char *rest, struct error *err)
{
	if (text_starts(rest, "@@")) {
		pattern->version = string_slice(rest + 2, strcspn(rest + 2, "@"));
		if (!*pattern->version)
			return fail(err, "no version follows @@");
		rest += 2 + strlen(pattern->version);
	}
	if (*rest == '@') {
		pattern->file = string_copy(rest + 1);
		if (!*pattern->file)
			return fail(err, "no file follows @");
	}
	return true;
}

static bool parse_regex(struct pattern *pattern, struct error *err)
{
	size_t length = strlen(pattern->name);

	if (length < 3 || pattern->name[length - 1] != '/')
		return fail(
			err,
			"a regular expression is written /like this/, and a program follows --");

	AUTO(free) char *source = string_slice(pattern->name + 1, length - 2);

	if (!regex_check_limits(source, err))
		return false;

	AUTO(free) regex_t *regex = NEW(regex_t);
	int status = regcomp(regex, source, REG_EXTENDED | REG_NOSUB);
	char cause[128];

	if (status != 0) {
		regerror(status, regex, cause, sizeof(cause));
		return fail(err, "%s", cause);
	}
	pattern->kind = PATTERN_REGEX;
	pattern->regex = TAKE(regex);
	return true;
}

static bool parse_number(struct pattern *pattern, const char *text, enum pattern_kind kind,
			 struct error *err)
{
	char *rest;

	errno = 0;
	pattern->kind = kind;
	pattern->number = strtoull(text, &rest, text_starts(text, "0x") ? 16 : 10);
	pattern->is_whole_function = kind != PATTERN_INSTRUCTION && text_equal(rest, "()");
	return (!errno && (!*rest || pattern->is_whole_function)) ||
	       fail(err, "%s is not a number such as 0x1c", text);
}

static bool parse_usdt(struct pattern *pattern, struct error *err)
{
	pattern->kind = PATTERN_USDT;
	pattern->is_glob = strpbrk(pattern->name, "*?[\\");
	return strchr(pattern->name + strlen("usdt:"), ':') || strchr(pattern->name, '*') ||
	       fail(err, "a static probe is written usdt:PROVIDER:NAME");
}

static bool parse_subject(struct pattern *pattern, struct error *err)
{
	if (!*pattern->name)
		return fail(err, "it names no function");
	if (pattern->name[0] == '/')
		return parse_regex(pattern, err);
	if (text_starts(pattern->name, "0x"))
		return parse_number(pattern, pattern->name, PATTERN_ADDRESS, err);

	char *plus = strrchr(pattern->name, '+'), *colon = strrchr(pattern->name, ':');

	if (text_starts(pattern->name, "usdt:") && !text_starts(pattern->name, "usdt::"))
		return parse_usdt(pattern, err);
	if (colon && colon > pattern->name && colon[-1] != ':' && text_is_decimal(colon + 1)) {
		*colon = '\0';
		return parse_number(pattern, colon + 1, PATTERN_LINE, err) &&
		       ((pattern->number && pattern->number <= INT32_MAX) ||
			fail(err, "there is no such line"));
	}
	if (plus == pattern->name && isdigit((unsigned char)plus[1]))
		return parse_number(pattern, plus + 1, PATTERN_FILE_OFFSET, err);
	if (plus && (text_starts(plus + 1, "0x") || text_is_decimal(plus + 1))) {
		*plus = '\0';
		if (!parse_number(pattern, plus + 1, PATTERN_INSTRUCTION, err))
			return false;
	}
	pattern->is_glob = strpbrk(pattern->name, "*?[\\");
	return true;
}

static bool parse(struct pattern *pattern, const char *text, struct error *err)
{
	size_t source = source_length(text);
	const char *subject = source ? text + source + 1 : text;
	size_t length = subject_length(subject);

	pattern->text = string_copy(text);
	pattern->source = source ? string_slice(text, source) : NULL;
	pattern->name = string_slice(subject, length);
	if (!parse_qualifiers(pattern, subject + length, err) || !parse_subject(pattern, err))
		return false;
	return !source || pattern->kind == PATTERN_NAME || pattern->kind == PATTERN_REGEX ||
	       pattern->kind == PATTERN_INSTRUCTION ||
	       fail(err, "a source file is followed by a line or by a function's name");
}

static size_t length_before_part(const char *name)
{
	const char *part = strrchr(name, ' ');

	return part && part[1] == '[' && isalpha((unsigned char)part[2]) && text_ends(part, "]")
		       ? (size_t)(part - name)
		       : strlen(name);
}

size_t pattern_unlabelled_length(const char *name)
{
	AUTO(free) char *signature = string_slice(name, length_before_part(name));
	const char *list = parameter_list_find(signature);

	return list ? (size_t)(list - signature) : strlen(signature);
}

static struct pattern *abbreviate(const char *text)
{
	struct pattern *pattern = NEW(struct pattern);
	struct error unused;

	parse(pattern, text, &unused);

	char *name = pattern->name;
	size_t list = pattern_unlabelled_length(name), part = length_before_part(name);

	if (list < part)
		pattern->parameters = string_slice(name + list, part - list);
	if (name[part])
		pattern->part = string_slice(name + part + 2, strlen(name + part + 2) - 1);
	name[list] = '\0';
	pattern->is_glob = strpbrk(name, "*?[\\");
	pattern->is_abbreviated = true;
	return pattern;
}

bool patterns_add(pattern_vector *patterns, const char *text, struct error *err)
{
	struct pattern pattern = { 0 };

	if (!parse(&pattern, text, err)) {
		pattern_free(&pattern);
		return fail(err, "bad pattern '%.200s': %s", text, err->text);
	}
	if (pattern.kind == PATTERN_NAME || pattern.kind == PATTERN_INSTRUCTION)
		pattern.abbreviated = abbreviate(text);
	vector_push(patterns, pattern);
	return true;
}

void patterns_free(pattern_vector *patterns)
{
	vector_each(pattern, patterns)
		pattern_free(pattern);
	vector_free(patterns);
}

static unsigned exact_rank(const struct pattern *pattern, const char *name)
{
	if (pattern->kind == PATTERN_REGEX)
		return regexec(pattern->regex, name, 0, NULL, 0) == 0 ? RANK_WILDCARD : RANK_NONE;
	if (text_equal(pattern->name, name))
		return RANK_LITERAL;
	return pattern->is_glob && fnmatch(pattern->name, name, 0) == 0 ? RANK_WILDCARD : RANK_NONE;
}

static unsigned path_rank(const struct pattern *pattern, const char *name)
{
	AUTO(buffer_free) struct buffer paths = { 0 };
	unsigned best = RANK_NONE;

	spelling_add_type_paths(&paths, name);
	spelling_add_trait_paths(&paths, name, pattern->is_glob || pattern->regex);
	for (size_t at = 0; at < paths.length; at += strlen(paths.bytes + at) + 1) {
		unsigned rank = exact_rank(pattern, paths.bytes + at);

		best = MAX(best, rank);
	}
	return MIN(best, RANK_PATH);
}

unsigned pattern_rank(const struct pattern *pattern, const char *name)
{
	if (pattern->is_abbreviated)
		return short_name_rank(pattern, name);

	unsigned rank = exact_rank(pattern, name);

	if (rank)
		return rank;

	size_t length = pattern->kind == PATTERN_LINE ? 0 : spelling_unnumbered_length(name);
	AUTO(free) char *unnumbered = length ? string_slice(name, length) : NULL;

	if (unnumbered)
		return exact_rank(pattern, unnumbered);
	return strchr(name, '<') && strstr(pattern->name, "::") ? path_rank(pattern, name)
								: RANK_NONE;
}
