// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/capture.h"

#include <sys/param.h>

#include "base/text.h"
#include "values/condition_compile.h"
#include "values/grouping_compile.h"
#include "values/resolve.h"

enum {
	MIN_STRING_LIMIT = 64
};

struct capture_builder {
	struct request *request;
	const struct scope *scope; /* the one that is shown */
	const char *place;
	struct compiler entry;
	struct compiler exit;
	const struct prototype_scope *prototype; /* or NULL */
	const struct scope *undeclared;		 /* with a prototype: the scope without it */
};

static bool note(struct capture_builder *builder, struct requested_expr *requested, bool is_met,
		 const struct error *err)
{
	requested->is_met |= is_met;
	if (!is_met)
		request_note_failure(builder->request, requested, builder->place, err->text);
	return is_met;
}

static bool resolves_in(const struct capture_builder *builder, const struct scope *scope,
			const struct requested_expr *requested)
{
	struct request *request = builder->request;
	struct compiler entry = { &request->arena, request->limits, request->string_limit,
				  .is_pretty = request->is_pretty };
	struct compiler exit = entry;
	uint32_t last_key = 0;
	struct error unused;
	struct condition_compiler context = { request, scope, &entry, &exit, .err = &unused };
	const struct condition *condition;
	struct lvalue value;

	exit.entry = &entry;
	exit.last_key = &last_key;

	bool resolves = requested->name
				? resolve_value(request, scope, requested->expr, &value, &unused)
				: condition_compile(&context, requested->expr, &condition);

	compile_finish(&entry);
	compile_finish(&exit);
	return resolves;
}

static size_t position_of(const struct scope *scope, const char *name)
{
	vector_each(variable, &scope->variables) {
		if (text_equal(variable->name, name))
			return variable - scope->variables.items;
	}
	return SIZE_MAX;
}

/*
 * An expression means the same with and without --pretty, so what is known anyway comes before a
 * built-in prototype; but a parameter that is simply to be shown is shown in the better way.
 */
static const struct scope *scope_for(const struct capture_builder *builder,
				     const struct requested_expr *requested)
{
	const struct scope *declared = builder->scope, *undeclared = builder->undeclared;
	const struct expr *expr = requested->expr;

	if (!builder->prototype)
		return declared;

	bool is_shown_better =
		requested->name && expr->kind == EXPR_NAME &&
		position_of(declared, expr->text) == position_of(undeclared, expr->text);
	bool prefers_declared =
		!builder->prototype->is_builtin || !undeclared->is_known || is_shown_better;

	if (prefers_declared && resolves_in(builder, declared, requested))
		return declared;
	return resolves_in(builder, undeclared, requested) ? undeclared : declared;
}

static bool add_conditions(struct capture_builder *builder, const struct condition **out,
			   struct error *err)
{
	struct request *request = builder->request;
	struct condition_compiler context = { request, builder->scope, &builder->entry,
					      &builder->exit, .err = err };

	*out = NULL;
	vector_each(requested, &builder->request->exprs) {
		struct condition both = { .kind = EXPR_AND, .left = *out };

		if (requested->name)
			continue;
		context.scope = scope_for(builder, requested);
		if (!note(builder, requested,
			  condition_compile(&context, requested->expr, &both.right), err))
			return false;
		*out = !both.left ? both.right
				  : memcpy(arena_alloc(&builder->request->arena, sizeof(both)),
					   &both, sizeof(both));
	}
	if (context.doubts_sign && !request->doubt_of_sign)
		request->doubt_of_sign =
			arena_copy(&request->arena, builder->place, strlen(builder->place));
	return true;
}

static void add_groupings(struct capture_builder *builder)
{
	struct request *request = builder->request;

	vector_each(requested, &request->exprs) {
		if (!requested->grouping_name)
			continue;

		struct error err;
		struct condition_compiler context = { request, scope_for(builder, requested),
						      &builder->entry, &builder->exit,
						      .err = &err };

		note(builder, requested, grouping_compile(&context, requested), &err);
		if (context.doubts_sign && !request->untyped_total)
			request->untyped_total = requested->text;
	}
}

static struct decoder *find(const decoder_vector *decoders, const char *name)
{
	vector_each(decoder, decoders) {
		if (text_equal(decoder->name, name))
			return decoder;
	}
	return NULL;
}

static void show_in(struct compiler *compiler, decoder_vector *list, const char *name,
		    const struct lvalue *value)
{
	struct decoder decoder = compile_value(compiler, value);
	struct decoder *namesake = find(list, name);

	decoder.name = name;
	if (namesake)
		*namesake = decoder;
	else
		vector_push(list, decoder);
}

static void show(struct compiler *compiler, const char *name, const struct lvalue *value)
{
	show_in(compiler, &compiler->shown, name, value);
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

struct resolved_expr {
	const struct requested_expr *requested;
	struct compiler *compiler;
	decoder_vector *list;
	struct lvalue value;
};

typedef VECTOR(struct resolved_expr) resolved_vector;

/* Of several with one name, the one without a type keeps it, or else the last. */
static const char *name_among(const struct resolved_expr *one, const resolved_vector *all)
{
	const struct requested_expr *requested = one->requested;

	vector_each(other, all) {
		if (other->list == one->list &&
		    text_equal(other->requested->name, requested->name) &&
		    !expr_equal(other->requested->expr, requested->expr) &&
		    (other > one || text_equal(other->requested->spelling, requested->name)))
			return requested->spelling;
	}
	return requested->name;
}

static bool resolve_one(const struct capture_builder *builder, struct resolved_expr *resolved,
			struct error *err)
{
	const struct scope *scope = scope_for(builder, resolved->requested);

	if (resolved->requested->option == OPTION_AFTER && (!scope->is_entry || scope->has_no_exit))
		return fail(err, "no return is traced");
	if (resolved->compiler == &builder->entry &&
	    expr_has(resolved->requested->expr, EXPR_PROPERTY, "dur"))
		return fail(err, "dur is known only at the return (use -A)");
	return resolve_value(builder->request, scope, resolved->requested->expr, &resolved->value,
			     err);
}

static resolved_vector resolve_requested(struct capture_builder *builder)
{
	resolved_vector all = { 0 };

	vector_each(requested, &builder->request->exprs) {
		bool is_after = requested->option == OPTION_AFTER;
		bool is_at_exit = is_after || resolve_is_result(builder->scope, requested->expr);
		struct compiler *compiler = is_at_exit ? &builder->exit : &builder->entry;
		struct resolved_expr resolved = { .requested = requested,
						  .compiler = compiler,
						  .list = is_after ? &compiler->after
								   : &compiler->shown };
		struct error err;

		if (requested_expr_is_shown(requested) &&
		    note(builder, requested, resolve_one(builder, &resolved, &err), &err))
			vector_push(&all, resolved);
	}
	return all;
}

/* What -a says of the result takes its place. Several values are shown as one struct. */
static void show_result(struct capture_builder *builder)
{
	static const struct expr ret = { .kind = EXPR_NAME, .text = "ret" };
	struct compiler *exit = &builder->exit;
	bool is_tuple = false;
	struct lvalue value;
	struct error err;

	if (!exit->shown.count && builder->scope->is_entry && !builder->scope->has_no_exit &&
	    !builder->request->has_no_args) {
		if (resolve_value(builder->request, builder->scope, &ret, &value, &err))
			show(exit, ret.text, &value);
		else if (builder->scope->results.count > 1)
			show_variables(exit, &builder->scope->results);
		is_tuple = exit->is_pretty;
	}
	if (exit->shown.count > 1) {
		struct decoders parts = compile_keep(exit, &exit->shown);

		vector_push(&exit->shown,
			    { .kind = DECODER_STRUCT, .is_tuple = is_tuple, .parts = parts });
	}
}

/* Each -a is resolved even if nothing is shown, so that a mistake in one is still reported. */
static void show_all(struct capture_builder *builder)
{
	AUTO(vector_free) resolved_vector exprs = resolve_requested(builder);

	if (builder->request->shows_nothing)
		return;
	vector_each(resolved, &exprs)
		show_in(resolved->compiler, resolved->list, name_among(resolved, &exprs),
			&resolved->value);
	if (!builder->request->has_no_args)
		show_variables(&builder->entry, &builder->scope->variables);
	show_result(builder);
	if (builder->prototype && !builder->request->has_no_args && !builder->scope->has_no_exit)
		prototype_scope_add_after(builder->prototype, &builder->exit);
}

static bool has_no_values(const struct fetch_plan *fetch_plan)
{
	return !fetch_plan->fetch_count && !fetch_plan->shown.count && !fetch_plan->tested.count &&
	       !fetch_plan->after.count && !fetch_plan->needs_entry;
}

/* In a summary none reads anything, and one that all share stays in the cache. */
static const struct capture *share_if_empty(const struct capture *capture)
{
	static const struct capture empty[] = { { .is_variadic = false }, { .is_variadic = true } };

	return has_no_values(&capture->entry) && has_no_values(&capture->exit) &&
			       !capture->condition
		       ? &empty[capture->is_variadic]
		       : capture;
}

static unsigned shortfalls_of(const struct capture_builder *builder)
{
	const variable_vector *results = &builder->scope->results;
	unsigned all = builder->entry.shortfalls | builder->exit.shortfalls;

	if (results->count && results->items->is_by_entry && all & LACKS_REMEMBERING)
		all ^= LACKS_REMEMBERING | LACKS_RESULT_ADDRESS;
	return all;
}

static void find_short_cuts(struct capture *capture, struct arena *arena)
{
	const struct fetch_plan *entry = &capture->entry, *exit = &capture->exit;

	if (!capture->condition && !exit->needs_entry)
		capture->plain_args = plain_integers_of(entry, entry->shown, arena);
	if (!exit->shown.count && !exit->tested.count)
		capture->plain_after = plain_integers_of(exit, exit->after, arena);
	if (!exit->after.count && !exit->tested.count)
		capture->plain_result = plain_integers_of(exit, exit->shown, arena);
}

static bool is_replaced(const struct request *request, const char *name)
{
	vector_each(requested, &request->exprs) {
		if (requested->option == OPTION_ARG && text_equal(requested->name, name) &&
		    !text_equal(requested->text, name))
			return true;
	}
	return false;
}

/* The values from the first one on that is not a parameter as it was declared. */
static uint8_t count_added(const struct request *request, const struct scope *scope,
			   const struct fetch_plan *entry)
{
	size_t added = scope->is_entry && !request->shows_nothing ? entry->shown.count : 0;

	vector_each(variable, &scope->variables) {
		if (!added || request->has_no_args || !variable->is_parameter ||
		    variable->is_unset || is_replaced(request, variable->name))
			break;
		added--;
	}
	return MIN(added, UINT8_MAX);
}

bool capture_make(struct request *request, const struct scope *scope,
		  const struct prototype_scope *prototype, const char *place, bool is_tested,
		  const struct capture **out, struct error *err)
{
	struct capture *capture = arena_alloc(&request->arena, sizeof(*capture));
	const struct scope *undeclared = scope;

	prototype = prototype && prototype->function ? prototype : NULL;
	scope = prototype ? &prototype->scope : scope;

	/* If the strings do not fit in a record, all of them are shortened. */
	for (size_t limit = request->string_limit;; limit /= 2) {
		struct compiler empty = { .arena = &request->arena,
					  .limits = request->limits,
					  .string_limit = limit,
					  .is_pretty = request->is_pretty };
		struct capture_builder builder = { request, scope,     place,	  empty,
						   empty,   prototype, undeclared };

		builder.exit.entry = &builder.entry;
		builder.exit.last_key = &request->last_key;

		bool resolves = !is_tested || add_conditions(&builder, &capture->condition, err);

		add_groupings(&builder);
		show_all(&builder);

		bool has_strings_to_shorten =
			(builder.entry.is_full && builder.entry.budget.blocks) ||
			(builder.exit.is_full && builder.exit.budget.blocks);

		request->shortfalls |= shortfalls_of(&builder);
		capture->entry = compile_finish(&builder.entry);
		capture->exit = compile_finish(&builder.exit);
		if (has_strings_to_shorten && limit > MIN_STRING_LIMIT)
			continue;
		capture->condition = condition_with_warning(capture->condition,
							    &request->cut_warning, &request->arena);
		capture->filter = resolves ? condition_filter(capture->condition, &capture->entry,
							      request->limits, &request->arena)
					   : NULL;
		find_short_cuts(capture, &request->arena);
		capture->added_args = count_added(request, scope, &capture->entry);
		capture->is_variadic = scope->is_variadic && !request->has_no_args;
		*out = share_if_empty(capture);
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
