// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/plan_values.h"

#include "match/declared.h"
#include "plan/result_types.h"
#include "values/added_names.h"
#include "values/proto_option.h"

bool plan_values_init(struct plan *plan, struct error *err)
{
	const struct value_options *options = plan->options.values;
	struct request *request = &plan->request;

	request->limits = &plan->options.capabilities->fetches;
	request->has_no_args = options->has_no_args;
	request->is_pretty = options->is_pretty;
	request->shows_nothing = options->are_unshown;
	request->has_spans = options->has_spans;
	request->string_limit = options->string_limit;
	request->cut_warning.reporter = plan->reporter;
	vector_each(text, &options->declarations) {
		request->declarations =
			request->declarations ?: c_declarations_new(&request->arena);
		if (!proto_option_add(request->declarations, *text, err))
			return false;
	}
	vector_each(text, &options->expressions) {
		if (!request_add_value(request, *text, err))
			return false;
	}
	vector_each(text, &options->after_expressions) {
		if (!request_add_after(request, *text, err))
			return false;
	}
	return value_options_add_conditions(options, request, err) &&
	       value_options_add_groupings(options, request, err);
}

/* A built-in prototype counts even without --pretty, so that a name means the same in a pipe. */
void plan_values_survey(struct plan *plan, const struct match *match)
{
	if (!added_names_are_used(&plan->request))
		return;

	AUTO(scope_free) struct scope scope = match_scope(match);
	struct scope bare = { .binary = scope.binary,
			      .vaddr = scope.vaddr,
			      .is_entry = scope.is_entry };
	struct request pretty = { .declarations = plan->request.declarations, .is_pretty = true };
	AUTO(prototype_scope_free)
	struct prototype_scope prototype = declared_scope(match, &bare, &pretty);

	added_names_survey(&plan->request, &scope);
	if (prototype.function)
		added_names_survey(&plan->request, &prototype.scope);
}

const struct capture *plan_values_capture(struct plan *plan, const struct match *match)
{
	struct request *request = &plan->request;
	struct scope bare = { .binary = match->binary };
	AUTO(scope_free)
	struct scope scope =
		request->has_no_args && !request->exprs.count ? bare : match_scope(match);
	const struct capture *capture;
	struct error reason;

	scope.has_no_exit |= !plan->options.wants_returns;

	AUTO(prototype_scope_free)
	struct prototype_scope prototype = declared_scope(match, &scope, request);

	if (!scope.has_no_exit || request->limits->reads_floats)
		result_types_infer(match, request->limits, &scope);
	if (capture_make(request, &scope, &prototype, match->name, !match->is_context, &capture,
			 &reason))
		return capture;
	report(plan->reporter, REPORT_DETAIL, "--if does not resolve in %s: %s", match->name,
	       reason.text);
	if (!plan->unresolved++)
		plan->first_unresolved = string_format("%.200s: %s", match->name, reason.text);
	return NULL;
}

static void warn_of_sign(struct plan *plan)
{
	struct request *request = &plan->request;

	if (!request->doubt_of_sign || request->has_warned_of_sign)
		return;
	report(plan->reporter, REPORT_WARNING, SIGN_WARNING, request->doubt_of_sign);
	request->has_warned_of_sign = true;
}

static void warn_of_untyped_total(struct plan *plan)
{
	struct request *request = &plan->request;

	if (!request->untyped_total || request->has_warned_of_total)
		return;
	report(plan->reporter, REPORT_WARNING,
	       "--total '%.200s' has no type, and is added as 64 bits, which is wrong for a "
	       "negative int (give its type, as in ret:s32 or arg0:u64)",
	       request->untyped_total);
	request->has_warned_of_total = true;
}

static void warn_of_unshown(struct plan *plan)
{
	struct request *request = &plan->request;

	if (!request->shows_nothing || request->has_warned_of_unshown)
		return;
	vector_each(requested, &request->exprs) {
		if (requested_expr_is_shown(requested) && !requested->gives_type)
			report(plan->reporter, REPORT_WARNING,
			       "%s '%.200s' is ignored: -c, --hist and --format=folded show no values",
			       requested_expr_option(requested), requested->text);
	}
	request->has_warned_of_unshown = true;
}

static void warn_of_unresolved(struct plan *plan)
{
	if (!plan->unresolved)
		return;
	if (plan->unresolved == 1)
		report(plan->reporter, REPORT_WARNING, "--if does not resolve, and so drops %s",
		       plan->first_unresolved);
	else
		report(plan->reporter, REPORT_WARNING,
		       "--if does not resolve, and so drops %zu matches (-v names them), such as %s",
		       plan->unresolved, plan->first_unresolved);
	plan->unresolved = 0;
	free(TAKE(plan->first_unresolved));
}

/* Floats and results are shown unasked, so they are worth a message only where -j would work. */
static void tell_of_shortfalls(struct plan *plan)
{
	static const struct {
		enum shortfall shortfall;
		const char *what;
	} texts[] = {
		{ LACKS_FLOATS, "floating-point registers" },
		{ LACKS_INDEXES, "operands that have an index register" },
		{ LACKS_THREAD_LOCALS, "errno and other thread-local variables" },
		{ LACKS_REMEMBERING, "what a parameter points to at the return" },
		{ LACKS_RESULT_ADDRESS, "a result whose address is not returned" },
		{ LACKS_OUTCOME, "a library call's errno, or what it has filled" },
	};
	AUTO(buffer_free) struct buffer list = { 0 };
	struct request *request = &plan->request;
	bool could_jump = plan->options.could_jump;
	unsigned unasked = LACKS_FLOATS | LACKS_INDEXES | LACKS_RESULT_ADDRESS | LACKS_OUTCOME;

	if (request->has_told_of_shortfalls || !(request->shortfalls & ~(could_jump ? 0 : unasked)))
		return;
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		if (request->shortfalls & texts[i].shortfall)
			buffer_format(&list, "%s%s", list.length ? ", nor " : "", texts[i].what);
	}
	report(plan->reporter, REPORT_STATUS, "uprobes cannot read %s; -j can%s",
	       buffer_string(&list), could_jump ? "" : ", but not with these options");
	request->has_told_of_shortfalls = true;
}

void plan_values_warn(struct plan *plan)
{
	struct error unused;

	tell_of_shortfalls(plan);
	if (!request_check(&plan->request, &unused))
		return;
	warn_of_unresolved(plan);
	warn_of_sign(plan);
	warn_of_untyped_total(plan);
	warn_of_unshown(plan);
}

struct constraints plan_values_constrain(const struct capture *capture,
					 struct constraints constraints)
{
	for (size_t i = 0; i < capture->entry.fetch_count; i++) {
		const struct fetch *fetch = &capture->entry.fetches[i].fetch;

		constraints.memory |= fetch->loads > 0;
		constraints.floats |= register_is_float(fetch->reg);
		if (fetch->reg == arch.stack_register)
			constraints.stack_pointer |= !fetch->loads;
		else if (fetch->reg != NO_REGISTER && fetch->reg < FLOAT_LOW)
			constraints.registers |= REGISTER_BIT(fetch->reg);
	}
	return constraints;
}

bool plan_values_return_reads_global(const struct capture *capture)
{
	for (size_t i = 0; i < capture->exit.fetch_count; i++) {
		int reg = capture->exit.fetches[i].fetch.reg;

		if (reg == NO_REGISTER || base_is_tls_entry(reg))
			return true;
	}
	return false;
}

void plan_values_attach(struct file_plan *file, struct site *site, struct action *action,
			const struct traced *traced)
{
	const struct fetch_plan *fetch_plan = &traced->capture->entry;
	int *fetches = arena_alloc(&file->arena, fetch_plan->fetch_count * sizeof(*fetches));

	for (size_t i = 0; i < fetch_plan->fetch_count; i++)
		fetches[i] = site_try_fetch(
			site, fetch_rebased(fetch_plan->fetches[i].fetch, action->stack_delta),
			file->plan->options.capabilities);
	action->entry.traced = traced;
	action->entry.fetches = fetches;
}

void plan_values_fetch_result_at(const struct file_plan *file, struct site *site,
				 const struct traced *traced)
{
	const struct fetch_plan *fetch_plan = &traced->capture->exit;

	vector_each(action, &site->actions) {
		if (action->kind != ACTION_RETURN && action->kind != ACTION_RETURN_SITE)
			continue;
		for (size_t i = 0; i < fetch_plan->fetch_count; i++)
			site_try_fetch(
				site,
				fetch_rebased(fetch_plan->fetches[i].fetch, action->stack_delta),
				file->plan->options.capabilities);
	}
}

void plan_values_fetch_result(struct file_plan *file, const struct traced *traced)
{
	AUTO(vector_free) VECTOR(uint64_t) pending = { 0 };
	AUTO(map_free) struct map seen = { 0 };

	if (traced->has_returns && traced->capture->exit.fetch_count)
		vector_push(&pending, traced->vaddrs.start);
	while (pending.count) {
		const struct probed_exits *probed =
			map_get(&file->probed_exits, pending.items[--pending.count]);

		for (const struct exit_edge *edge = probed ? probed->edges : NULL; edge;
		     edge = edge->next) {
			if (edge->site)
				plan_values_fetch_result_at(file, edge->site, traced);
			else if (map_add(&seen, edge->target_vaddr))
				vector_push(&pending, edge->target_vaddr);
		}
	}
}
