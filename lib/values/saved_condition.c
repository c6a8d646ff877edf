// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/saved_condition.h"

#include "base/text.h"
#include "values/saved_compare.h"
#include "values/saved_parts.h"

/* Negations have been pushed into the comparisons. */
struct saved_test {
	enum expr_kind kind; /* EXPR_AND, EXPR_OR or EXPR_COMPARE */
	struct saved_test *left, *right;
	enum comparison comparison;
	const struct expr *sides[2];
	/* A trace lists no enumerators, so one is known only once a value has been that. */
	bool assumes_name, has_seen_name;
	struct requested_expr *requested; /* of a whole condition */
};

struct saved_condition {
	struct request *request;
	VECTOR(struct saved_test *) wholes;
	VECTOR(const struct saved_test *) comparisons;
	struct saved_names names;
	uint64_t undecided;
	char *first_undecided;
	const char *doubt_of_sign; /* the first function */
};

/* What the comparisons of one condition have met with in one event. */
struct saved_trial {
	struct saved_condition *condition;
	const struct event *event;
	struct saved_value why; /* the gravest reason for an open one, if it has any text */
	bool needs_exit;
};

static struct saved_test *build(struct saved_condition *condition, const struct expr *expr,
				bool is_negated);

static const struct expr *keep(struct saved_condition *condition, struct expr expr)
{
	return memcpy(arena_alloc(&condition->request->arena, sizeof(expr)), &expr, sizeof(expr));
}

/* x == Some(5) is x == Some && x.Some == 5. */
static struct saved_test *build_pattern(struct saved_condition *condition, const struct expr *expr,
					bool is_negated)
{
	const struct expr *pattern = expr->right;
	struct expr name = { EXPR_NAME, .text = pattern->text };
	struct expr field = { EXPR_MEMBER, .left = expr->left, .text = expr_last_name(pattern) };
	struct expr is_variant = { EXPR_COMPARE, COMPARE_EQUAL, expr->left,
				   .right = keep(condition, name) };
	struct expr has_field = { EXPR_COMPARE, COMPARE_EQUAL, keep(condition, field),
				  .right = pattern->left };

	return build(condition,
		     &(struct expr){ EXPR_AND, .left = &is_variant, .right = &has_field },
		     is_negated != (expr->comparison == COMPARE_UNEQUAL));
}

static struct saved_test *build(struct saved_condition *condition, const struct expr *expr,
				bool is_negated)
{
	if (expr->kind == EXPR_NOT)
		return build(condition, expr->left, !is_negated);
	if (expr->kind == EXPR_COMPARE && expr->right->kind == EXPR_VARIANT &&
	    comparison_is_equality(expr->comparison))
		return build_pattern(condition, expr, is_negated);

	struct saved_test *test = arena_alloc(&condition->request->arena, sizeof(*test));
	__int128 unused;

	if (expr->kind != EXPR_COMPARE) {
		test->kind = (expr->kind == EXPR_AND) != is_negated ? EXPR_AND : EXPR_OR;
		test->left = build(condition, expr->left, is_negated);
		test->right = build(condition, expr->right, is_negated);
		return test;
	}
	test->kind = EXPR_COMPARE;
	test->comparison = is_negated ? comparison_negated(expr->comparison) : expr->comparison;
	test->sides[0] = expr->left;
	test->sides[1] = expr->right;
	if (expr->right->kind == EXPR_NAME && text_equal(expr_last_name(expr->right), "nullopt"))
		test->sides[1] = keep(condition, (struct expr){ .kind = EXPR_NIL });
	test->has_seen_name = expr->right->kind == EXPR_NAME &&
			      (saved_errno_number(expr->right->text, &unused) ||
			       text_in_list(expr_last_name(expr->right), "Some None Ok Err"));
	vector_push(&condition->comparisons, test);
	return test;
}

struct saved_condition *saved_condition_new(struct request *request)
{
	struct saved_condition *condition = NEW(struct saved_condition);

	condition->request = request;
	vector_each(requested, &request->exprs) {
		if (requested->option != OPTION_IF)
			continue;
		vector_push(&condition->wholes, build(condition, requested->parsed, false));
		(*vector_last(&condition->wholes))->requested = requested;
	}
	return condition;
}

void saved_condition_free(struct saved_condition *condition)
{
	vector_free(&condition->wholes);
	vector_free(&condition->comparisons);
	saved_names_free(&condition->names);
	free(condition->first_undecided);
	free(condition);
}

/* As in a live trace, --by ret:s32 says what an untyped ret is. */
static struct saved_value read_side(struct saved_trial *trial, const struct expr **expr)
{
	struct saved_condition *condition = trial->condition;

	if (expr_is_literal(*expr))
		return saved_found(saved_literal(*expr));

	struct saved_value saved = saved_value_of(&condition->names, trial->event, *expr);

	/* A live condition has no duration for a call that was unwound. */
	if (saved.value.is_time && trial->event->end != END_RETURN)
		return saved_lacking(SAVED_LATER, "it did not return");
	vector_each(requested, &condition->request->exprs) {
		if (saved.value.kind == VALUE_REGISTER && requested_expr_types(requested, *expr)) {
			*expr = requested->parsed;
			return saved_value_of(&condition->names, trial->event, *expr);
		}
	}
	return saved;
}

static enum verdict leave_open(struct saved_trial *trial, const struct saved_value *why)
{
	trial->needs_exit |= why->status == SAVED_LATER;
	if (!trial->why.value.text.bytes || why->status > trial->why.status)
		trial->why = *why;
	return VERDICT_OPEN;
}

/* Whether the name on the right is an enumerator or a variant, and not another value. */
static bool names_case(struct saved_test *test, const struct value *left,
		       const struct saved_value *right)
{
	const struct expr *expr = test->sides[1];

	if (expr->kind != EXPR_NAME || expr_is_literal(test->sides[0]) ||
	    text_in_list(expr->text, "ret errno dur"))
		return false;
	if (left->kind != VALUE_NAME && left->kind != VALUE_VARIANT)
		return right->status != SAVED_FOUND &&
		       (test->has_seen_name || left->kind == VALUE_UNAVAILABLE);

	bool is_it =
		text_equal(left->kind == VALUE_NAME ? left->text.bytes : left->parts.items->name,
			   expr_last_name(expr));

	test->has_seen_name |= is_it;
	test->assumes_name |= right->status != SAVED_FOUND;
	return is_it || right->status != SAVED_FOUND;
}

static enum verdict judge_comparison(struct saved_trial *trial, struct saved_test *test)
{
	struct saved_side left = { .expr = test->sides[0] }, right = { .expr = test->sides[1] };
	struct saved_value a = read_side(trial, &left.expr), b = read_side(trial, &right.expr), why;

	right.is_name = names_case(test, &a.value, &b);
	if (right.is_name)
		b = saved_found(value_of_text(VALUE_NAME, expr_last_name(right.expr)));
	if ((a.is_absent && b.status == SAVED_FOUND) || (b.is_absent && a.status == SAVED_FOUND))
		return VERDICT_NO;
	if (a.value.kind == VALUE_UNAVAILABLE)
		leave_open(trial, &a);
	if (b.value.kind == VALUE_UNAVAILABLE)
		leave_open(trial, &b);
	if (a.value.kind == VALUE_UNAVAILABLE || b.value.kind == VALUE_UNAVAILABLE)
		return VERDICT_OPEN;
	left.value = a.value;
	right.value = b.value;
	if (!trial->condition->doubt_of_sign &&
	    (saved_compare_doubts_sign(test->comparison, &left, &right) ||
	     saved_compare_doubts_sign(test->comparison, &right, &left)))
		trial->condition->doubt_of_sign = trial->event->call->function->name;

	enum verdict verdict = saved_compare(test->comparison, left, right, &why);

	return verdict == VERDICT_OPEN ? leave_open(trial, &why) : verdict;
}

/* Both sides are always read: as in a live trace, either makes the call await its exit. */
static enum verdict judge(struct saved_trial *trial, struct saved_test *test)
{
	if (test->kind == EXPR_COMPARE)
		return judge_comparison(trial, test);

	enum verdict left = judge(trial, test->left), right = judge(trial, test->right);

	return test->kind == EXPR_AND ? MIN(left, right) : MAX(left, right);
}

/* As in a live trace, a call that lacks one of the names passes no condition. */
static enum verdict judge_whole(struct saved_trial *trial, struct saved_test *whole)
{
	enum verdict verdict = judge(trial, whole);

	if (trial->why.status == SAVED_UNKNOWN)
		verdict = VERDICT_OPEN;
	if (trial->needs_exit && trial->event->type == EVENT_ENTER)
		return verdict;
	whole->requested->is_met |= verdict != VERDICT_OPEN || trial->why.status == SAVED_FOUND;
	if (verdict == VERDICT_OPEN)
		saved_value_note_failure(&trial->why, trial->event, trial->condition->request,
					 whole->requested);
	return verdict;
}

static void count_undecided(struct saved_condition *condition, const struct event *event,
			    const struct saved_value *why)
{
	struct error reason;

	if (condition->undecided++)
		return;
	saved_value_explain(why, event, &reason);
	condition->first_undecided =
		string_format("%.200s: %s", event->call->function->name, reason.text);
}

enum saved_outcome saved_condition_judge(struct saved_condition *condition,
					 const struct event *event)
{
	struct saved_value why = { 0 };
	enum verdict verdict = VERDICT_YES;
	bool needs_exit = false;

	vector_each(whole, &condition->wholes) {
		struct saved_trial trial = { condition, .event = event };
		enum verdict own = judge_whole(&trial, *whole);

		why = own == VERDICT_OPEN ? trial.why : why;
		verdict = MIN(verdict, own);
		needs_exit |= trial.needs_exit;
	}
	if (needs_exit && event->type == EVENT_ENTER && !event->is_alone)
		return SAVED_AWAITS_EXIT;
	if (verdict == VERDICT_OPEN)
		count_undecided(condition, event, &why);
	return verdict == VERDICT_YES ? SAVED_PASSES : SAVED_FAILS;
}

static void warn_of_names(const struct saved_condition *condition, struct reporter *reporter)
{
	const char *ambiguous = saved_names_ambiguous(&condition->names);

	vector_each(test, &condition->comparisons) {
		if ((*test)->assumes_name && !(*test)->has_seen_name)
			report(reporter, REPORT_WARNING,
			       "--if: '%.200s' is taken for an enumerator or a variant, but no "
			       "value that was tested is that",
			       (*test)->sides[1]->text);
	}
	if (ambiguous)
		report(reporter, REPORT_WARNING, "--if: " SAVED_AMBIGUITY, ambiguous);
}

bool saved_condition_report(struct saved_condition *condition, struct reporter *reporter)
{
	struct error err;

	if (!request_check(condition->request, &err)) {
		report(reporter, REPORT_WARNING, "%s", err.text);
		return false;
	}
	if (condition->undecided)
		report(reporter, REPORT_WARNING,
		       "--if leaves out %ju call%s that the trace does not decide, such as %s",
		       (uintmax_t)condition->undecided, plural(condition->undecided),
		       condition->first_undecided);
	if (condition->doubt_of_sign)
		report(reporter, REPORT_WARNING, SIGN_WARNING, condition->doubt_of_sign);
	warn_of_names(condition, reporter);
	return true;
}
