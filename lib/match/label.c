// SPDX-License-Identifier: GPL-2.0-or-later
#include "match/label.h"

#include "base/text.h"
#include "binary/demangle.h"
#include "pattern/local_name.h"
#include "pattern/parameter_list.h"
#include "trace/intern.h"

#define THUNK " thunk to "

/* For more names than this, demangling every symbol is the quicker way to find overloads. */
enum {
	MAX_SIFTED = 16
};

/* The functions of one name. */
struct overload_set {
	const char *first; /* of their symbols */
	const char *first_name;
	bool is_overloaded;
	bool is_in_overloads; /* only the parameters of the functions around them differ */
};

typedef VECTOR(const char *) sifted_vector;

static bool is_cxx(const char *raw)
{
	return raw && text_starts(raw, "_Z") && !demangle_is_rust(raw, demangle_stem_length(raw));
}

/* gcc's parts of a coroutine take a pointer to a frame that is named after the coroutine. */
static char *whole_function(const char *raw)
{
	const char *end = raw + strcspn(raw, "."), *start = raw;

	for (const char *at = raw; text_starts(end, ".Frame") && at < end; at++)
		start = text_starts(at, "_Z") ? at : start;
	return string_slice(start, end - start);
}

bool label_add_parameters(struct buffer *out, const char *raw)
{
	AUTO(free) char *whole = is_cxx(raw) ? whole_function(raw) : NULL;
	AUTO(buffer_free) struct buffer signature = { 0 };
	const char *list = whole && demangle_signature(&signature, whole)
				   ? parameter_list_find(buffer_string(&signature))
				   : NULL;

	if (list)
		parameter_list_add_readable(out, list);
	return list;
}

/* A virtual destructor has a second symbol, which also frees the object. */
static bool is_deleting(const char *raw)
{
	AUTO(free) char *whole = whole_function(raw);
	AUTO(buffer_free) struct buffer signature = { 0 };

	return text_ends(whole, "D0Ev") && demangle_signature(&signature, whole) &&
	       !text_ends(buffer_string(&signature), "D0()");
}

const char *label_part(const char *raw)
{
	static const struct {
		const char *suffix, *part;
	} coroutine_parts[] = {
		{ ".actor", "resume" },
		{ ".resume", "resume" },
		{ ".destroy", "destroy" },
		{ ".cleanup", "cleanup" },
		{ ".__await_suspend_wrapper", "await_suspend" },
	};

	if (!is_cxx(raw))
		return NULL;
	if (raw[2] == 'T' && raw[3] && strchr("hvc", raw[3]))
		return "thunk";
	for (size_t i = 0; i < COUNT_OF(coroutine_parts); i++) {
		if (strstr(raw, coroutine_parts[i].suffix))
			return coroutine_parts[i].part;
	}
	return strstr(raw, "D0Ev") && is_deleting(raw) ? "deleting" : NULL;
}

/* The demangler calls a thunk "virtual thunk to Sq::area() const". */
static char *without_thunk(const char *name)
{
	const char *thunk = strstr(name, THUNK);
	const char *start = thunk ? thunk + strlen(THUNK) : name;
	const char *list = thunk ? parameter_list_find(start) : NULL;

	return string_slice(start, list ? (size_t)(list - start) : strlen(start));
}

static struct interned *intern_name(struct intern_table *names, const char *name)
{
	AUTO(free) char *whole = without_thunk(name);
	AUTO(buffer_free) struct buffer text = { 0 };

	local_name_add_short(&text, whole);
	return intern(names, buffer_string(&text), text.length);
}

static bool are_in_one_scope(const char *one_name, const char *other_name)
{
	AUTO(free) char *one = without_thunk(one_name);
	AUTO(free) char *other = without_thunk(other_name);

	return text_equal(one, other);
}

/* Symbols may differ in other ways: a constructor has two, and any function may be cloned. */
static void add_overload(struct overload_set *set, const char *name, const char *raw)
{
	AUTO(buffer_free) struct buffer first = { 0 };
	AUTO(buffer_free) struct buffer other = { 0 };

	if (!set)
		return;
	set->first_name = set->first_name ?: name;
	set->is_in_overloads |= !are_in_one_scope(set->first_name, name);
	if (set->is_overloaded)
		return;
	set->first = set->first ?: raw;
	set->is_overloaded = !text_equal(set->first, raw) &&
			     label_add_parameters(&first, set->first) &&
			     label_add_parameters(&other, raw) &&
			     !text_equal(buffer_string(&first), buffer_string(&other));
}

static bool may_be_among(const struct symbol *symbol, const sifted_vector *wanted)
{
	if (wanted->count > MAX_SIFTED)
		return true;
	vector_each(name, wanted) {
		if (symbol_may_be_named(symbol, *name))
			return true;
	}
	return false;
}

static void find_overloads(const match_vector *matches, struct intern_table *names)
{
	AUTO(vector_free) sifted_vector wanted = { 0 };
	struct binary *binary = matches->items->binary;

	vector_each(match, matches) {
		struct interned *name = is_cxx(match->raw) ? intern_name(names, match->name) : NULL;

		if (name && !name->value) {
			name->value = arena_alloc(&names->arena, sizeof(struct overload_set));
			vector_push(&wanted, name->bytes);
		}
		if (name)
			add_overload(name->value, match->name, match->raw);
	}

	struct symbols all = wanted.count ? symbols_all(binary) : (struct symbols){ 0 };

	vector_each(symbol, &all) {
		if (!is_cxx(symbol->raw) || !may_be_among(symbol, &wanted))
			continue;

		const char *name = symbol_name(binary, symbol);

		add_overload(intern_name(names, name)->value, name, symbol->raw);
	}
}

void label_matches(match_vector *matches)
{
	AUTO(intern_free) struct intern_table names = { 0 };
	AUTO(buffer_free) struct buffer text = { 0 };

	if (matches->count)
		find_overloads(matches, &names);
	vector_each(match, matches) {
		if (!is_cxx(match->raw))
			continue;

		const struct interned *name = intern_name(&names, match->name);
		const struct overload_set *set = name->value;
		const char *part = label_part(match->raw);
		AUTO(free) char *whole = without_thunk(match->name);

		text.length = 0;
		parameter_list_add_readable(&text, set->is_in_overloads ? whole : name->bytes);
		if (set->is_overloaded)
			label_add_parameters(&text, match->raw);
		if (part)
			buffer_format(&text, " [%s]", part);
		if (!text_equal(buffer_string(&text), match->name))
			match->label = arena_copy(&match->binary->arena, text.bytes, text.length);
	}
}
