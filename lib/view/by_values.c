// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * In a live trace the plan has had the values fetched: see values/grouping.h. Any other is worked
 * out from what the event has.
 */
#include "view/by_values.h"

#include "base/text.h"
#include "values/grouping.h"
#include "values/request.h"
#include "values/saved_value.h"
#include "view/open_stacks.h"

/* What the plan fetches nothing for, if it is the whole expression. */
enum own_name {
	OWN_DUR,
	OWN_PID,
	OWN_TID,
	OWN_NONE,
};

struct by_slot {
	struct requested_expr *requested;
	const char *name;
	enum own_name own;
};

struct by_values {
	struct sink sink;
	struct sink *next;
	struct tally *tally;
	size_t count, group_count; /* those of --by come first */
	struct by_slot *slots;
	struct value *values;
	struct request request;
	struct saved_names names;
};

/* False if it is neither a number nor unavailable. */
static bool make_total(struct value *value)
{
	if (value->kind == VALUE_REGISTER)
		value->integer = (int64_t)value->integer;
	if (value->kind == VALUE_REGISTER || value->kind == VALUE_BOOL || value->kind == VALUE_CHAR)
		value->kind = VALUE_SIGNED;
	if (value->kind == VALUE_SIGNED || value->kind == VALUE_UNSIGNED ||
	    value->kind == VALUE_FLOAT || value->kind == VALUE_UNAVAILABLE)
		return true;
	*value = value_of_text(VALUE_UNAVAILABLE, NOT_A_NUMBER);
	return false;
}

static void work_out(struct by_values *by, struct requested_expr *requested,
		     const struct event *event, struct value *out)
{
	struct saved_value saved = saved_value_of(&by->names, event, requested->parsed);

	if (saved.value.is_cut && requested->parsed->kind == EXPR_LENGTH)
		saved = saved_lacking(SAVED_FOUND, "its end was not saved");
	if (requested->option == OPTION_TOTAL && !make_total(&saved.value))
		saved.status = SAVED_NOT_HELD;
	requested->is_met |= saved.status == SAVED_FOUND;
	if (!event_is_sample(event))
		saved_value_note_failure(&saved, event, &by->request, requested);
	*out = saved.value;
}

static bool take_fetched(struct values *fetched, size_t index, struct value *out)
{
	if (!fetched->count || !grouping_has_name(index, fetched->items->name))
		return false;
	*out = *fetched->items++;
	fetched->count--;
	return true;
}

static bool take_own(enum own_name own, const struct event *event, struct value *out)
{
	const struct call *call = event->call;

	if (own == OWN_NONE || !call->function->binary ||
	    (own == OWN_DUR && (event->type != EVENT_EXIT || !event_has_duration(event))))
		return false;
	*out = (struct value){ .kind = VALUE_UNSIGNED, .is_time = own == OWN_DUR };
	if (own == OWN_DUR)
		out->integer = event->time_ns - call->start_ns;
	else
		out->integer = own == OWN_PID ? call->pid : call->tid;
	return true;
}

static void on_call(struct by_values *by, const struct event *event)
{
	struct values args = event->call->args, after = event->after;

	for (size_t i = 0; i < by->count; i++) {
		const struct by_slot *slot = &by->slots[i];
		struct value *value = &by->values[i];

		if (take_fetched(&args, i, value) || take_fetched(&after, i, value) ||
		    take_own(slot->own, event, value))
			slot->requested->is_met = true;
		else
			work_out(by, slot->requested, event, value);
		if (i >= by->group_count)
			make_total(value);
		value->name = slot->name;
	}

	struct event filled = *event;

	filled.by = (struct values){ by->values, by->group_count };
	filled.totals =
		(struct values){ by->values + by->group_count, by->count - by->group_count };
	sink_emit(by->next, &filled);
}

static void on_end(struct by_values *by)
{
	const char *ambiguous = saved_names_ambiguous(&by->names);
	struct error err;

	if (ambiguous)
		tally_warn(by->tally, "--by or --total: " SAVED_AMBIGUITY, ambiguous);
	if (!request_check(&by->request, &err)) {
		tally_warn(by->tally, "%s", err.text);
		by->tally->has_failed = true;
	}
}

static void by_values_emit(struct sink *sink, const struct event *event)
{
	struct by_values *by = (struct by_values *)sink;

	if (event_finishes_call(event))
		return on_call(by, event);
	if (event->type == EVENT_END)
		on_end(by);
	sink_emit(by->next, event);
}

static void by_values_free(struct sink *sink)
{
	struct by_values *by = (struct by_values *)sink;

	sink_free(by->next);
	saved_names_free(&by->names);
	request_free(&by->request);
	free(by);
}

/* Those of one option that would share a name go by all that was typed. */
static const char *name_of(const struct request *request, const struct requested_expr *requested)
{
	vector_each(other, &request->exprs) {
		if (other != requested && other->option == requested->option &&
		    text_equal(other->name, requested->name))
			return requested->text;
	}
	return requested->name;
}

static enum own_name own_name_of(const struct expr *expr)
{
	static const char *const names[] = {
		[OWN_DUR] = "dur", [OWN_PID] = "pid", [OWN_TID] = "tid"
	};

	for (enum own_name own = 0; expr->kind == EXPR_NAME && own < OWN_NONE; own++) {
		if (text_equal(expr->text, names[own]))
			return own;
	}
	return OWN_NONE;
}

struct sink *by_values_new(struct sink *next, const struct value_options *options,
			   struct tally *tally)
{
	if (!options || (!options->groups.count && !options->totals.count))
		return next;

	struct by_values *by = NEW(struct by_values);
	struct request *request = &by->request;
	struct error unused;

	*by = (struct by_values){ { by_values_emit, by_values_free }, next, .tally = tally };
	value_options_add_groupings(options, request, &unused);
	by->slots = arena_alloc(&request->arena, request->exprs.count * sizeof(*by->slots));
	by->values = arena_alloc(&request->arena, request->exprs.count * sizeof(*by->values));
	vector_each(requested, &request->exprs) {
		by->group_count += requested->option == OPTION_BY;
		by->slots[by->count++] = (struct by_slot){ requested, name_of(request, requested),
							   own_name_of(requested->parsed) };
	}
	return &by->sink;
}
