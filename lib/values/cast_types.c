// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/cast_types.h"

#include "base/text.h"
#include "dwarf/named_types.h"
#include "values/builtin.h"
#include "values/c_declarations.h"

struct type_lookup {
	const struct scope *scope;
	bool is_ambiguous;
};

static const struct type *find_described(void *context, const char *keyword, const char *name)
{
	struct type_lookup *lookup = context;
	enum named_kind kind = !keyword			      ? NAMED_ANY
			       : text_equal(keyword, "union") ? NAMED_UNION
			       : text_equal(keyword, "enum")  ? NAMED_ENUM
							      : NAMED_STRUCT;
	const struct scope *scope = lookup->scope;
	AUTO(free) char *in_main = string_format("main.%s", name);
	bool is_ambiguous;
	const struct type *type =
		named_types_find(scope->binary, scope->vaddr, kind, name, &is_ambiguous);

	if (!type && !is_ambiguous && scope->binary->is_go)
		type = named_types_find(scope->binary, scope->vaddr, kind, in_main, &is_ambiguous);
	lookup->is_ambiguous |= is_ambiguous;
	return type;
}

static const struct type *find_any(void *context, const char *keyword, const char *name)
{
	(void)context;
	(void)keyword;
	(void)name;
	return builtin_type("int");
}

/* Go's *T and Rust's *const T and *mut T are read as C's T *. */
static bool parse(const struct expr *cast, const struct c_names *names, struct arena *arena,
		  const struct type **out, struct error *err)
{
	const char *start = cast->text + strspn(cast->text, " ");
	int stars = (int)strspn(start, "*");
	const char *rest = start + stars;

	if (stars && text_starts(rest, "mut "))
		rest += strlen("mut ");

	AUTO(free) char *text = string_format("%s%.*s", rest, stars, start);

	return c_type_parse(text, cast->column + 1 + (rest - cast->text), names, arena, out, err);
}

bool cast_types_find(const struct expr *cast, struct request *request, const struct scope *scope,
		     const struct type **out, struct error *err)
{
	struct type_lookup lookup = { .scope = scope };
	struct c_names names = { request->declarations, find_described, &lookup };
	bool is_found = parse(cast, &names, &request->arena, out, err);

	if (lookup.is_ambiguous)
		return fail(
			err,
			"several different types have the name at column %u (give its namespace, "
			"or declare it with --proto)",
			cast->column + 1);
	return is_found;
}

const struct type *cast_types_standard(const struct expr *cast, struct arena *arena)
{
	const struct type *type;
	struct error unused;

	return parse(cast, &(struct c_names){ 0 }, arena, &type, &unused) ? type : NULL;
}

bool cast_types_check(const struct expr *cast, struct request *request, struct error *err)
{
	struct c_names names = { request->declarations, .find = find_any };
	const struct type *unused;

	return parse(cast, &names, &request->arena, &unused, err);
}
