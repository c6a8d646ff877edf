// SPDX-License-Identifier: GPL-2.0-or-later
#include "pattern/spelling.h"

#include <ctype.h>

#include "base/memory.h"
#include "base/text.h"

struct substring {
	const char *start;
	const char *end;
};

/* The parts of <TYPE as TRAIT>REST, or of MODULE::<impl TRAIT for TYPE>REST. */
struct method {
	struct substring type;
	struct substring trait; /* empty for an inherent method */
	const char *rest;
};

size_t spelling_unnumbered_length(const char *name)
{
	const char *dot = strchr(name, '.');

	return dot && text_is_decimal(dot + 1) ? (size_t)(dot - name) : 0;
}

/* The first `word` outside any angle brackets that open from `at` on, or NULL. */
static const char *find_outermost(const char *at, const char *word)
{
	for (int depth = 0; *at && depth >= 0; at++) {
		if (text_starts(at, "->"))
			at++;
		else if (!depth && text_starts(at, word))
			return at;
		else
			depth += (*at == '<') - (*at == '>');
	}
	return NULL;
}

static bool parse_method(const char *name, struct method *out)
{
	const char *impl = name[0] == '<' ? NULL : find_outermost(name, "::<impl ");

	if (name[0] != '<' && !impl)
		return false;

	const char *start = impl ? impl + strlen("::<impl ") : name + 1;
	const char *word = impl ? " for " : " as ";
	const char *end = find_outermost(start, ">"), *separator = find_outermost(start, word);

	if (!end)
		return false;
	*out = (struct method){ { start, end }, { end, end }, end + 1 };
	if (separator) {
		struct substring before = { start, separator },
				 after = { separator + strlen(word), end };

		out->type = impl ? after : before;
		out->trait = impl ? before : after;
	}
	return true;
}

static const char *skip_references(const char *type)
{
	static const char *const prefixes[] = { "&", "mut ", "dyn " };

	for (size_t i = 0; i < COUNT_OF(prefixes);) {
		bool is_there = text_starts(type, prefixes[i]);

		type += is_there ? strlen(prefixes[i]) : 0;
		i = is_there ? 0 : i + 1;
	}
	return type;
}

static void add_without_generics(struct buffer *out, const char *at, const char *end)
{
	while (at < end) {
		const char *open = text_starts(at, "::<") ? at + 2 : at;
		const char *close = *open == '<' ? find_outermost(open + 1, ">") : NULL;
		size_t plain = *open == '<' ? (size_t)(end - at) : 1;

		if (!close)
			buffer_add(out, at, plain);
		at = close ? close + 1 : at + plain;
	}
}

/* With its generic arguments, and without. */
static void add_paths(struct buffer *out, struct substring owner, const char *rest)
{
	buffer_add(out, owner.start, owner.end - owner.start);
	buffer_add(out, rest, strlen(rest) + 1);
	add_without_generics(out, owner.start, owner.end);
	add_without_generics(out, rest, rest + strlen(rest) + 1);
}

void spelling_add_type_paths(struct buffer *out, const char *name)
{
	struct method method;

	if (parse_method(name, &method))
		add_paths(out,
			  (struct substring){ skip_references(method.type.start), method.type.end },
			  method.rest);
	else if (strstr(name, "::<"))
		add_without_generics(out, name, name + strlen(name) + 1);
}

static bool is_standard(const char *path)
{
	return text_starts(path, "core::") || text_starts(path, "alloc::") ||
	       text_starts(path, "std::");
}

/* A primitive, a slice, a tuple and a type parameter have none. */
static bool has_crate(const char *type)
{
	while (isalnum((unsigned char)*type) || *type == '_' || *type & 0x80)
		type++;
	return text_starts(type, "::");
}

void spelling_add_trait_paths(struct buffer *out, const char *name, bool must_own)
{
	struct method method;

	if (!parse_method(name, &method) || method.trait.start == method.trait.end)
		return;

	const char *type = skip_references(method.type.start);

	if (!must_own || !has_crate(type) ||
	    (is_standard(type) && !is_standard(method.trait.start)))
		add_paths(out, method.trait, method.rest);
}
