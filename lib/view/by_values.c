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

struct by_slot {
	struct requested_expr *requested;
	const char *name;
	bool is_dur;
};

struct by_values {
	struct sink sink;
	struct sink *next;
	struct tally *tally;
	size_t count, group_count; /* those of --by come first */
	struct by_slot *slots;
	struct value *values; /* one has no name until it is set */
	struct request request;
	struct saved_names names;
};

static void take_fetched(struct by_values *by, struct values fetched)
{
	for (size_t i = 0; i < fetched.count; i++) {
		size_t index = grouping_index(fetched.items[i].name);

		if (index < by->count)
			by->values[index] = fetched.items[i];
	}
}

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

static struct value work_out(struct by_values *by, struct requested_expr *requested,
			     const struct event *event)
{
	struct saved_value saved = saved_value_of(&by->names, event, requested->parsed);

	if (saved.value.is_cut && requested->parsed->kind == EXPR_LENGTH)
		saved = saved_lacking(SAVED_FOUND, "its end was not saved");
	if (requested->option == OPTION_TOTAL && !make_total(&saved.value))
		saved.status = SAVED_NOT_HELD;
	requested->is_met |= saved.status == SAVED_FOUND;
	if (!event_is_sample(event))
		saved_value_note_failure(&saved, event, &by->request, requested);
	return saved.value;
}

static void fill(struct by_values *by, size_t index, const struct event *event)
{
	const struct by_slot *slot = &by->slots[index];
	const struct call *call = event->call;
	struct value *value = &by->values[index];

	if (value->name) {
		slot->requested->is_met = true;
		if (index >= by->group_count)
			make_total(value);
	} else if (slot->is_dur && call->function->binary && event->type == EVENT_EXIT &&
		   event_has_duration(event)) {
		slot->requested->is_met = true;
		*value = (struct value){ .kind = VALUE_UNSIGNED,
					 .is_time = true,
					 .integer = event->time_ns - call->start_ns };
	} else {
		*value = work_out(by, slot->requested, event);
	}
	value->name = slot->name;
}

static void on_call(struct by_values *by, const struct event *event)
{
	struct event filled = *event;

	for (size_t i = 0; i < by->count; i++)
		by->values[i].name = NULL;
	take_fetched(by, event->call->args);
	take_fetched(by, event->after);
	for (size_t i = 0; i < by->count; i++)
		fill(by, i, event);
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
		const struct expr *expr = requested->parsed;

		by->group_count += requested->option == OPTION_BY;
		by->slots[by->count++] = (struct by_slot){ requested, name_of(request, requested),
							   expr->kind == EXPR_NAME &&
								   text_equal(expr->text, "dur") };
	}
	return &by->sink;
}
