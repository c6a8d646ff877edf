// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A value of -a is saved under the text of its expression. So each part of an expression, the whole
 * first, is looked for among the names before it is worked out from its own parts.
 */
#include "values/saved_value.h"

#include "base/text.h"
#include "values/cast_types.h"
#include "values/computed.h"
#include "values/known_names.h"
#include "values/saved_parts.h"

#define NO_RETURN "the return was not seen"

static const char *const property_names[] = { "dur", "pid", "tid", "comm" };

struct saved_scope {
	struct saved_names *names;
	const struct event *event;
};

static struct saved_value evaluate(const struct saved_scope *in, const struct expr *expr);

static unsigned property_bit(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(property_names); i++) {
		if (text_equal(name, property_names[i]))
			return 1u << i;
	}
	return 0;
}

static bool spells(struct saved_names *names, const char *name, const struct expr *expr)
{
	static const struct expr nothing = { .kind = EXPR_NIL };

	if (expr->kind == EXPR_NAME)
		return text_equal(name, expr->text);

	struct interned *entry = intern(&names->parsed, name, strlen(name));
	const struct expr *parsed;
	const char *unused;
	struct error err;

	if (!entry->value)
		entry->value = (void *)(expr_parse_value(entry->bytes, &names->parsed.arena,
							 &unused, &parsed, &err)
						? parsed
						: &nothing);
	return expr_equal(entry->value, expr);
}

static const struct value *find(const struct saved_scope *in, struct values values,
				const struct expr *expr)
{
	for (size_t i = 0; i < values.count; i++) {
		if (spells(in->names, values.items[i].name, expr))
			return &values.items[i];
	}
	return NULL;
}

/* Whether the event is of a call whose return is in the trace, or may still come. */
static bool has_exit(const struct event *event)
{
	return event->type == EVENT_EXIT || (event->type == EVENT_ENTER && !event->is_alone);
}

static bool has_returned(const struct event *event)
{
	return event->type == EVENT_EXIT && event->end == END_RETURN;
}

static const struct value *find_by_name(struct values values, const char *name)
{
	for (size_t i = 0; i < values.count; i++) {
		if (text_equal(values.items[i].name, name))
			return &values.items[i];
	}
	return NULL;
}

static const struct value *member_of_result(const struct event *event, const char *name)
{
	return event->ret && event->ret->kind == VALUE_STRUCT
		       ? find_by_name(event->ret->parts, name)
		       : NULL;
}

/* Only the mark of a tuple tells Go's several results from the members of one struct. */
static const struct value *named_result(const struct event *event, const char *name)
{
	return event->ret && event->ret->is_tuple && !property_bit(name) &&
			       !find_by_name(event->call->args, name)
		       ? member_of_result(event, name)
		       : NULL;
}

static bool uses_return(const struct event *event, const struct expr *expr)
{
	if (expr && expr->kind == EXPR_NAME)
		return text_in_list(expr->text, "ret errno") || named_result(event, expr->text);
	return expr && (uses_return(event, expr->left) || uses_return(event, expr->right));
}

static bool is_read_at_return(const struct event *event, const struct expr *expr)
{
	return has_exit(event) && uses_return(event, expr);
}

/* Several values of -a that use ret are saved as its members. */
static const struct value *find_saved(const struct saved_scope *in, const struct expr *expr)
{
	const struct event *event = in->event;

	if (!is_read_at_return(event, expr))
		return find(in, event->call->args, expr);
	return find(in, event->after, expr)
		       ?: event->ret && event->ret->kind == VALUE_STRUCT && expr->kind != EXPR_NAME
			  ? find(in, event->ret->parts, expr)
			  : NULL;
}

static const struct value *find_numbered(const struct event *event, const char *name)
{
	const struct call *call = event->call;

	if (event->type == EVENT_POINT || !text_starts(name, "arg") || !text_is_decimal(name + 3))
		return NULL;

	unsigned long index = strtoul(name + 3, NULL, 10);

	return index < call->args.count && call->args.count - index > call->added_args
		       ? &call->args.items[index]
		       : NULL;
}

/* In a method of C++, a member goes by its name alone. */
static const struct value *find_in_this(const struct saved_scope *in, const char *name)
{
	static const struct expr this = { EXPR_NAME, .text = "this" };
	struct values args = in->event->call->args;

	if (!find(in, args, &this))
		return NULL;

	const struct value *whole =
		find(in, args, &(struct expr){ EXPR_DEREFERENCE, .left = &this });

	return find(in, args, &(struct expr){ EXPR_MEMBER, .left = &this, .text = name })
		       ?: whole && whole->kind == VALUE_STRUCT
			  ? find(in, whole->parts, &(struct expr){ EXPR_NAME, .text = name })
			  : NULL;
}

static struct saved_value duration_of(const struct event *event)
{
	if (!has_exit(event))
		return saved_lacking(SAVED_NOT_HELD, "it has no return, so there is no 'dur'");
	if (event->type != EVENT_EXIT || !event_has_duration(event))
		return saved_lacking(SAVED_LATER, NO_RETURN);
	return saved_found((struct value){ .kind = VALUE_UNSIGNED,
					   .is_time = true,
					   .integer = event->time_ns - event->call->start_ns });
}

static struct saved_value property_of(const struct event *event, const char *name)
{
	const struct call *call = event->call;

	if (text_equal(name, "dur"))
		return duration_of(event);
	if (!text_equal(name, "comm"))
		return saved_found((struct value){
			.kind = VALUE_UNSIGNED,
			.integer = text_equal(name, "pid") ? call->pid : call->tid });
	if (!*call->comm.text)
		return saved_lacking(SAVED_NOT_HELD, "the name of its thread was not saved");
	return saved_found(value_of_text(VALUE_STRING, call->comm.text));
}

/* A value of the name wins over a property, and from then on in every call, as in a live trace. */
static struct saved_value evaluate_name(const struct saved_scope *in, const struct expr *expr)
{
	const struct event *event = in->event;
	const struct value *value = find_saved(in, expr) ?: find_numbered(event, expr->text);
	unsigned property = property_bit(expr->text);

	if (!value && !is_read_at_return(event, expr))
		value = find_in_this(in, expr->text);
	if (value) {
		in->names->programs |= property;
		return saved_found(*value);
	}
	if (property & ~in->names->programs) {
		in->names->properties |= property;
		return property_of(event, expr->text);
	}
	value = text_equal(expr->text, "ret") ? event->ret : find(in, event->after, expr);
	value = value ?: named_result(event, expr->text);
	if (value)
		return saved_found(*value);
	if (!property && has_exit(event) && !has_returned(event))
		return saved_lacking(SAVED_LATER,
				     is_read_at_return(event, expr) ? NO_RETURN : NO_SUCH_VALUE);

	struct saved_value unknown = saved_lacking(SAVED_UNKNOWN, NO_SUCH_VALUE);

	unknown.unknown = expr->text;
	return unknown;
}

static bool is_usable(const struct saved_value *saved)
{
	return saved->value.kind != VALUE_UNAVAILABLE;
}

static struct saved_value evaluate_count(const struct saved_scope *in, const struct expr *expr)
{
	if (expr->kind != EXPR_ARITHMETIC) {
		struct saved_value count = evaluate(in, expr);

		if (is_usable(&count) && (!saved_is_integer(&count.value) || count.value.is_cut))
			return saved_lacking(SAVED_NOT_HELD,
					     "the count was not saved as an integer");
		return count;
	}

	struct saved_value left = evaluate_count(in, expr->left);
	struct saved_value right = evaluate_count(in, expr->right);
	struct value result = { .kind = VALUE_SIGNED };

	if (!is_usable(&left) || !is_usable(&right))
		return is_usable(&left) ? right : left;

	const char *reason =
		computed_calculate(computed_integer_of(&left.value), (char)expr->integer,
				   computed_integer_of(&right.value), &result.integer);

	return reason ? saved_absent(reason) : saved_found(result);
}

/* buf:bytes[ret] is read at the return, so what buf held at the entry will not do. */
static struct saved_value evaluate_counted(const struct saved_scope *in, const struct expr *expr)
{
	struct saved_value count = evaluate_count(
		in, expr->right ?: &(struct expr){ EXPR_INTEGER, .integer = expr->integer });
	struct saved_value whole = evaluate(in, expr->left);

	if (!is_usable(&count))
		return count;
	if (is_read_at_return(in->event, expr) && !is_read_at_return(in->event, expr->left)) {
		const struct value *after = find(in, in->event->after, expr->left);

		whole = after ? saved_found(*after)
			      : saved_lacking(SAVED_NOT_HELD, "it was not saved at the return");
	}
	if (!is_usable(&whole))
		return whole;
	return saved_counted(&whole.value, expr->text, computed_integer_of(&count.value));
}

/* p->x is a member of a saved *p too. */
static struct saved_value evaluate_operand(const struct saved_scope *in, const struct expr *expr)
{
	struct expr target = { EXPR_DEREFERENCE, .left = expr->left };
	struct saved_value operand = evaluate(in, expr->left);
	const struct value *saved = expr->kind == EXPR_MEMBER && !value_has_members(&operand.value)
					    ? find_saved(in, &target)
					    : NULL;

	return saved ? saved_found(*saved) : operand;
}

static bool is_name(const struct expr *expr, const char *name)
{
	return expr->kind == EXPR_NAME && text_equal(expr->text, name);
}

static const struct type *type_of_cast(struct saved_names *names, const struct expr *cast)
{
	static const struct type not_known = { .kind = TYPE_UNKNOWN };
	struct interned *entry = intern(&names->types, cast->text, strlen(cast->text));

	if (!entry->value)
		entry->value =
			(void *)(cast_types_standard(cast, &names->types.arena) ?: &not_known);
	return entry->value == &not_known ? NULL : entry->value;
}

static struct saved_value apply(const struct saved_scope *in, const struct expr *expr,
				struct value value)
{
	if (value.kind == VALUE_NAME && is_name(expr->left, "errno") &&
	    saved_errno_number(value.text.bytes, &value.integer))
		value.kind = VALUE_SIGNED;
	switch (expr->kind) {
	case EXPR_MEMBER:
		return saved_member(&value, expr->text);
	case EXPR_LENGTH:
		return saved_length(&value);
	case EXPR_TYPED:
		return saved_retyped(&value, expr->text);
	case EXPR_CAST:
		return saved_converted(&value, type_of_cast(in->names, expr));
	case EXPR_INDEX:
		/* Go's several results are numbered. */
		if (value.kind == VALUE_STRUCT && is_name(expr->left, "ret"))
			value.kind = VALUE_ARRAY;
		return saved_element(&value, expr->integer);
	case EXPR_DEREFERENCE:
		return saved_element(&value, 0);
	default:
		return saved_lacking(SAVED_NOT_HELD, "a saved value has no address");
	}
}

static struct saved_value evaluate(const struct saved_scope *in, const struct expr *expr)
{
	if (expr->kind == EXPR_NAME)
		return evaluate_name(in, expr);
	if (expr->kind == EXPR_INTEGER)
		return saved_found(
			(struct value){ .kind = VALUE_SIGNED, .integer = expr->integer });

	const struct value *saved = find_saved(in, expr);

	if (saved)
		return saved_found(*saved);
	if (!expr->left || expr->kind == EXPR_VARIANT)
		return saved_lacking(SAVED_NOT_HELD, "it was not saved");
	if (expr->kind == EXPR_TYPED && (expr->integer || expr->right))
		return evaluate_counted(in, expr);

	struct saved_value operand = evaluate_operand(in, expr);

	return is_usable(&operand) ? apply(in, expr, operand.value) : operand;
}

struct saved_value saved_value_of(struct saved_names *names, const struct event *event,
				  const struct expr *expr)
{
	struct saved_scope in = { names, event };
	struct saved_value saved = evaluate(&in, expr);

	if (saved.status >= SAVED_NOT_HELD && find(&in, event->after, expr))
		return saved_lacking(
			SAVED_NOT_HELD,
			"it was saved only as it was at the return (to use that, save it "
			"under a name, as in -A 'n=*p')");
	return saved;
}

const char *saved_names_ambiguous(const struct saved_names *names)
{
	unsigned both = names->programs & names->properties;

	return both ? property_names[__builtin_ctz(both)] : NULL;
}

void saved_value_note_failure(const struct saved_value *saved, const struct event *event,
			      struct request *request, struct requested_expr *requested)
{
	bool is_telling = saved->status == SAVED_NOT_HELD;
	struct error reason;

	if (saved->status < SAVED_NOT_HELD || requested->has_telling_failure ||
	    (requested->failure && !is_telling))
		return;
	saved_value_explain(saved, event, &reason);
	requested->failure = NULL;
	requested->has_telling_failure = is_telling;
	request_note_failure(request, requested, event->call->function->name, reason.text);
}

void saved_value_explain(const struct saved_value *saved, const struct event *event,
			 struct error *out)
{
	AUTO(known_names_free) struct known_names known = { 0 };

	if (saved->status != SAVED_UNKNOWN) {
		error_set(out, 0, "%.200s", saved->value.text.bytes);
		return;
	}
	if (member_of_result(event, saved->unknown)) {
		error_set(out, 0, "the trace has no '%.100s' (it has ret.%.100s)", saved->unknown,
			  saved->unknown);
		return;
	}
	for (size_t i = 0; i < event->call->args.count; i++)
		known_names_add(&known, event->call->args.items[i].name);
	if (event->ret)
		known_names_add(&known, "ret");
	for (size_t i = 0; i < event->after.count; i++)
		known_names_add(&known, event->after.items[i].name);
	error_set(out, 0, "the trace has no '%.100s' (it has: %s)", saved->unknown,
		  known_names_text(&known));
}
