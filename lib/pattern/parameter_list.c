// SPDX-License-Identifier: GPL-2.0-or-later
#include "pattern/parameter_list.h"

#include <ctype.h>

#include "base/memory.h"
#include "base/text.h"

struct synonym {
	const char *from;
	const char *to;
};

static bool ends_before(const char *text, const char *end, const char *suffix)
{
	return (size_t)(end - text) >= strlen(suffix) && text_starts(end - strlen(suffix), suffix);
}

static const char *skip_qualifiers(const char *text, const char *end)
{
	static const char *const qualifiers[] = { " ", "&", "const", "volatile" };

	for (size_t i = 0; i < COUNT_OF(qualifiers);) {
		bool is_there = ends_before(text, end, qualifiers[i]);

		end -= is_there ? strlen(qualifiers[i]) : 0;
		i = is_there ? 0 : i + 1;
	}
	return end;
}

const char *parameter_list_find(const char *signature)
{
	const char *at = skip_qualifiers(signature, signature + strlen(signature));
	int depth = 0;

	if (!ends_before(signature, at, ")"))
		return NULL;
	do {
		at--;
		depth += (*at == ')') - (*at == '(');
	} while (depth && at > signature);
	/* In void (*f<int>(int))(char), the last list is that of the result. */
	if (at == signature || ends_before(signature, at, "operator") ||
	    (at[-1] == ')' && !ends_before(signature, at, "operator()")))
		return NULL;
	return at;
}

static void replace_all(struct buffer *text, struct synonym synonym)
{
	size_t from = strlen(synonym.from), to = strlen(synonym.to);

	buffer_string(text);
	for (char *at = text->bytes; (at = strstr(at, synonym.from)); at += to) {
		memmove(at + to, at + from, strlen(at + from) + 1);
		memcpy(at, synonym.to, to);
		text->length -= from - to;
	}
}

/* The end of the default template argument that begins at this comma; or the comma. */
static const char *skip_default(const char *comma)
{
	static const char *const defaults[] = {
		", std::allocator<", ", std::char_traits<", ", std::default_delete<",
		", std::less<",	     ", std::hash<",	    ", std::equal_to<",
	};

	for (size_t i = 0; i < COUNT_OF(defaults); i++) {
		if (!text_starts(comma, defaults[i]))
			continue;

		const char *at = comma + strlen(defaults[i]);

		for (int depth = 1; *at && depth; at++)
			depth += (*at == '<') - (*at == '>');
		return at;
	}
	return comma;
}

void parameter_list_add_readable(struct buffer *out, const char *list)
{
	/* None is longer than what it replaces. */
	static const struct synonym before[] = {
		{ "std::__cxx11::", "std::" },
		{ "std::__1::", "std::" },
		{ " >", ">" },
	}, after[] = {
		{ "std::basic_string<char>", "std::string" },
		{ "std::basic_string<wchar_t>", "std::wstring" },
		{ "std::basic_string_view<char>", "std::string_view" },
		{ "std::basic_ostream<char>", "std::ostream" },
		{ "std::basic_istream<char>", "std::istream" },
	};
	AUTO(buffer_free) struct buffer whole = { 0 };
	AUTO(buffer_free) struct buffer text = { 0 };
	int depth = 0;

	buffer_text(&whole, list);
	for (size_t i = 0; i < COUNT_OF(before); i++)
		replace_all(&whole, before[i]);
	for (const char *at = buffer_string(&whole); *at;) {
		const char *end = depth > 0 ? skip_default(at) : at;

		if (end == at) {
			depth += (*at == '<') - (*at == '>');
			buffer_char(&text, *end++);
		}
		at = end;
	}
	for (size_t i = 0; i < COUNT_OF(after); i++)
		replace_all(&text, after[i]);
	buffer_text(out, buffer_string(&text));
}

static size_t token_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] & 0x80)
		length++;
	return length ?: 1;
}

/* In the words of the demangler, without spaces, where `long` has 64 bits. */
static const char *canonical_word(const char *word)
{
	static const struct synonym synonyms[] = {
		{ "size_t uint64_t uintptr_t", "unsignedlong" },
		{ "ssize_t int64_t intptr_t ptrdiff_t off_t", "long" },
		{ "uint32_t", "unsigned" },
		{ "int32_t", "int" },
		{ "uint16_t", "unsignedshort" },
		{ "int16_t", "short" },
		{ "uint8_t", "unsignedchar" },
		{ "int8_t", "signedchar" },
		{ "struct class enum", "" },
	};

	for (size_t i = 0; i < COUNT_OF(synonyms); i++) {
		if (text_in_list(word, synonyms[i].from))
			return synonyms[i].to;
	}
	return word;
}

/* Without spaces, and with const only just before the * or & that it comes ahead of. */
static void add_canonical(struct buffer *out, const char *list, const char *end,
			  bool has_namespaces)
{
	uint64_t is_const = 0; /* a bit for each level of brackets, the innermost first */
	bool is_integer = false;

	for (const char *at = list; at < end; at += token_length(at)) {
		AUTO(free) char *word = string_slice(at, token_length(at));

		if (*at == ' ' || (is_integer && text_equal(word, "int")) ||
		    (!has_namespaces && (*at == ':' || text_starts(at + strlen(word), "::"))))
			continue;
		is_integer = text_in_list(word, "unsigned long short");
		if (strchr("*&", *at) && (is_const & 1))
			buffer_text(out, " const");
		if (strchr("*&,", *at))
			is_const &= ~1ull;
		else if (strchr("(<", *at))
			is_const <<= 1;
		else if (strchr(")>", *at))
			is_const >>= 1;
		if (text_equal(word, "const"))
			is_const |= 1;
		else
			buffer_text(out, canonical_word(word));
	}
	replace_all(out, (struct synonym){ "(void)", "()" });
}

static bool has_same_types(const char *one, const char *other, bool has_namespaces)
{
	AUTO(buffer_free) struct buffer a = { 0 };
	AUTO(buffer_free) struct buffer b = { 0 };

	add_canonical(&a, one, strrchr(one, ')') + 1, has_namespaces);
	add_canonical(&b, other, strrchr(other, ')') + 1, has_namespaces);
	return text_equal(buffer_string(&a), buffer_string(&b));
}

unsigned parameter_list_score(const char *typed, const char *list)
{
	AUTO(buffer_free) struct buffer wanted = { 0 };
	AUTO(buffer_free) struct buffer found = { 0 };

	parameter_list_add_readable(&wanted, typed);
	parameter_list_add_readable(&found, list);
	if (!strchr(buffer_string(&wanted), ')') || !strchr(buffer_string(&found), ')'))
		return 0;

	const char *qualifiers = strrchr(wanted.bytes, ')');
	bool is_qualified_alike = text_equal_but_for_spaces(qualifiers, strrchr(found.bytes, ')'));

	if ((qualifiers[1] && !is_qualified_alike) ||
	    !has_same_types(wanted.bytes, found.bytes, false))
		return 0;
	return 1 + 2 * has_same_types(wanted.bytes, found.bytes, true) + is_qualified_alike;
}
