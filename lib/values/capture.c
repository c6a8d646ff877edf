// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/capture.h"

#include "base/text.h"
#include "values/condition_compile.h"

enum {
	SHORTEST_STRING_LIMIT = 64
};

struct maker {
	struct request *request;
	const struct scope *scope;
	const char *place;
	struct compiler entry;
	struct compiler exit;
};

static bool note(struct maker *maker, struct requested_expr *requested, bool is_met,
		 const struct error *err)
{
	requested->is_met |= is_met;
	if (!is_met && !requested->failure) {
		AUTO(free) char *text = string_format("in %.200s, %s", maker->place, err->text);

		requested->failure = arena_copy(&maker->request->arena, text, strlen(text));
	}
	return is_met;
}

static bool add_conditions(struct maker *maker, const struct condition **out, struct error *err)
{
	struct request *request = maker->request;
	struct binder binder = { request, maker->scope, &maker->entry, &maker->exit, .err = err };

	*out = NULL;
	vector_each(requested, &maker->request->exprs) {
		struct condition both = { .kind = EXPR_AND, .left = *out };

		if (requested->name)
			continue;
		if (!note(maker, requested,
			  condition_compile(&binder, requested->expr, &both.right), err))
			return false;
		*out = !both.left ? both.right
				  : memcpy(arena_alloc(&maker->request->arena, sizeof(both)), &both,
					   sizeof(both));
	}
	if (binder.doubts_sign && !request->doubt_of_sign)
		request->doubt_of_sign =
			arena_copy(&request->arena, maker->place, strlen(maker->place));
	return true;
}

static struct decoder *find(const decoder_vector *decoders, const char *name)
{
	vector_each(decoder, decoders) {
		if (text_equal(decoder->name, name))
			return decoder;
	}
	return NULL;
}

static void show(struct compiler *compiler, const char *name, const struct lvalue *value)
{
	struct decoder decoder = compile_value(compiler, value);
	struct decoder *namesake = find(&compiler->shown, name);

	decoder.name = name;
	if (namesake)
		*namesake = decoder;
	else
		vector_push(&compiler->shown, decoder);
}

/* What was asked for is fetched first, in case the record fills up, but is shown last. */
static void show_variables(struct compiler *compiler, const variable_vector *variables)
{
	AUTO(vector_free) decoder_vector asked = compiler->shown;

	compiler->shown = (decoder_vector){ 0 };
	vector_each(variable, variables) {
		struct lvalue value = lvalue_of(variable);

		if (find(&asked, variable->name))
			vector_push(&compiler->shown, *find(&asked, variable->name));
		else if (!variable->is_unset)
			show(compiler, variable->name, &value);
	}
	vector_each(decoder, &asked) {
		if (!find(&compiler->shown, decoder->name))
			vector_push(&compiler->shown, *decoder);
	}
}

struct found {
	const struct requested_expr *requested;
	struct compiler *compiler;
	struct lvalue value;
};

typedef VECTOR(struct found) found_vector;

/* Of several with one name, the one without a type keeps it, or else the last. */
static const char *name_among(const struct found *one, const found_vector *all)
{
	const struct requested_expr *requested = one->requested;

	vector_each(other, all) {
		if (other->compiler == one->compiler &&
		    text_equal(other->requested->name, requested->name) &&
		    !expr_equal(other->requested->expr, requested->expr) &&
		    (other > one || text_equal(other->requested->spelling, requested->name)))
			return requested->spelling;
	}
	return requested->name;
}

static found_vector resolve_wishes(struct maker *maker)
{
	found_vector all = { 0 };

	vector_each(requested, &maker->request->exprs) {
		bool is_result = lvalue_is_result(maker->scope, requested->expr);
		struct found found = { .requested = requested,
				       .compiler = is_result ? &maker->exit : &maker->entry };
		struct error err;

		if (requested->name &&
		    note(maker, requested,
			 lvalue_resolve(maker->scope, requested->expr, &maker->request->arena,
					&found.value, &err),
			 &err))
			vector_push(&all, found);
	}
	return all;
}

/* What -a says of the result takes its place. Several values are shown as one struct. */
static void show_result(struct maker *maker)
{
	static const struct expr ret = { .kind = EXPR_NAME, .text = "ret" };
	struct compiler *exit = &maker->exit;
	struct lvalue value;
	struct error err;

	if (!exit->shown.count && maker->scope->is_entry && !maker->scope->has_no_exit &&
	    !maker->request->has_no_args) {
		if (lvalue_resolve(maker->scope, &ret, exit->arena, &value, &err))
			show(exit, ret.text, &value);
		else if (maker->scope->results.count > 1)
			show_variables(exit, &maker->scope->results);
	}
	if (exit->shown.count > 1) {
		struct decoders parts = compile_keep(exit, &exit->shown);

		vector_push(&exit->shown, { .kind = DECODER_STRUCT, .parts = parts });
	}
}

/* The wishes are resolved even if nothing is shown, so that a mistake in one is still told. */
static void show_all(struct maker *maker)
{
	AUTO(vector_free) found_vector exprs = resolve_wishes(maker);

	if (maker->request->shows_nothing)
		return;
	vector_each(found, &exprs)
		show(found->compiler, name_among(found, &exprs), &found->value);
	if (!maker->request->has_no_args)
		show_variables(&maker->entry, &maker->scope->variables);
	show_result(maker);
}

bool capture_make(struct request *request, const struct scope *scope, const char *place,
		  bool is_tested, const struct capture **out, struct error *err)
{
	struct capture *capture = arena_alloc(&request->arena, sizeof(*capture));

	/* If the strings do not fit in a record, all of them are shortened. */
	for (size_t limit = request->string_limit;; limit /= 2) {
		struct compiler empty = { .arena = &request->arena,
					  .limits = request->limits,
					  .string_limit = limit };
		struct maker maker = { request, scope, place, empty, empty };
		bool resolves = !is_tested || add_conditions(&maker, &capture->condition, err);

		show_all(&maker);

		bool has_strings_to_shorten = (maker.entry.is_full && maker.entry.budget.blocks) ||
					      (maker.exit.is_full && maker.exit.budget.blocks);

		capture->entry = compile_finish(&maker.entry);
		capture->exit = compile_finish(&maker.exit);
		if (has_strings_to_shorten && limit > SHORTEST_STRING_LIMIT)
			continue;
		capture->condition = condition_with_warning(capture->condition,
							    &request->cut_warning, &request->arena);
		capture->filter = resolves ? condition_filter(capture->condition, &capture->entry,
							      request->limits, &request->arena)
					   : NULL;
		capture->is_variadic = scope->is_variadic && !request->has_no_args;
		*out = capture;
		return resolves;
	}
}

const char *capture_obstacle(const struct variable *variable, const struct fetch_limits *limits)
{
	AUTO(arena_free) struct arena arena = { 0 };
	struct compiler compiler = { .arena = &arena, .limits = limits, .string_limit = 1 };
	struct lvalue value = lvalue_of(variable);
	struct decoder decoder = compile_value(&compiler, &value);

	compile_finish(&compiler);
	return decoder.reason;
}
