// SPDX-License-Identifier: GPL-2.0-or-later
#include "calls/arguments.h"

#include "values/decode.h"

/* Where the fetches of one plan are in a record. */
struct fetch_places {
	const uint8_t *bytes[MAX_FETCHES];
	bool has_status[MAX_FETCHES];
};

static struct fetched fetched_of(const struct calls *calls, const struct frame *frame,
				 const struct record *record, const struct fetch_plan *fetch_plan,
				 struct fetch_places *places)
{
	const struct site *site = record->hit.site;
	struct fetched fetched = {
		.fetch_plan = fetch_plan,
		.bytes = places->bytes,
		.binary = frame->traced->binary,
		.bias = frame->bias,
		.stack_position = frame->frame_id.position,
		.pid = frame->call.pid,
		.tid = frame->call.tid,
		.duration_ns = calls->now_ns - frame->call.start_ns,
		.is_mapped = calls->options.is_mapped,
		.has_status = record->hit.has_status ? places->has_status : NULL,
		.entry = frame->at_entry,
	};

	if (site->is_go)
		fetched.moving_stack =
			(struct range){ record_word(record, site->goroutine.low_fetch),
					record_word(record, site->goroutine.high_fetch) };
	return fetched;
}

static void set_place(struct fetch_places *places, size_t index, const struct record *record,
		      int fetch)
{
	places->bytes[index] = fetch == NO_FETCH ? NULL : record_bytes(record, fetch);
	places->has_status[index] =
		fetch != NO_FETCH && record->hit.has_status && record->hit.has_status[fetch];
}

static inline bool read_plain(const struct plain_integer *plain, const struct record *record,
			      int fetch, struct value *out)
{
	if (fetch == NO_FETCH || (record->hit.has_status && record->hit.has_status[fetch]))
		return false;
	plain_integer_decode(plain, record_word(record, fetch), out);
	return true;
}

/* False if it takes the decoders after all. */
static inline bool read_plain_args(struct frame *frame, const struct record *record,
				   const int *fetches)
{
	const struct capture *capture = frame->traced->capture;
	const struct plain_integer *plain = capture->plain_args;
	size_t count = capture->entry.shown.count;

	vector_reserve(&frame->plain_args, count);

	struct value *values = frame->plain_args.items;

	for (size_t i = 0; i < count; i++) {
		if (!read_plain(&plain[i], record, fetches[plain[i].fetch], &values[i]))
			return false;
	}
	frame->call.args = (struct values){ values, count };
	return true;
}

static __attribute__((noinline)) bool decode_args(struct calls *calls, struct frame *frame,
						  const struct record *record,
						  const struct action *action)
{
	const struct capture *capture = frame->traced->capture;
	const struct fetch_plan *fetch_plan = &capture->entry;
	struct fetch_places places;
	struct fetched fetched = fetched_of(calls, frame, record, fetch_plan, &places);

	for (size_t i = 0; i < fetch_plan->fetch_count; i++)
		set_place(&places, i, record,
			  action->entry.fetches ? action->entry.fetches[i] : NO_FETCH);
	frame->tested_at_entry = decode_operands(&fetched, fetch_plan->tested, &frame->values);
	if (capture_tests_result(capture))
		frame->is_held = !function_set_has(&calls->scopes, &frame->traced->function);
	else if (!condition_passes(capture->condition, frame->tested_at_entry,
				   (struct values){ 0 }))
		frame->call.is_rejected = true;
	/* The END of a span that is left out must not be taken for that of another. */
	if (frame->call.is_rejected)
		return frame->traced->function.span_marks.begins;
	frame->call.args = decode_values(&fetched, fetch_plan->shown, &frame->values);
	if (capture->exit.needs_entry)
		frame->at_entry = fetched_copy(&fetched, &frame->values);
	return true;
}

bool arguments_decode(struct calls *calls, struct frame *frame, const struct record *record,
		      const struct action *action)
{
	return (frame->traced->capture->plain_args && action->entry.fetches &&
		read_plain_args(frame, record, action->entry.fetches)) ||
	       decode_args(calls, frame, record, action);
}

static int find_fetch(const struct guarded_fetch *wanted, const struct record *record,
		      const struct action *action)
{
	struct fetch fetch = fetch_rebased(wanted->fetch, action->stack_delta);

	return site_find_fetch(record->hit.site, &fetch);
}

/* The fetches of a site that is sealed stay as they are. */
static inline int recall_fetch(struct calls *calls, const struct guarded_fetch *wanted,
			       const struct record *record, const struct action *action)
{
	uint64_t hash = ((uintptr_t)action ^ (uintptr_t)wanted << 20) * 0x9e3779b97f4a7c15u;
	struct found_fetch *found = &calls->found_fetches[hash >> (64 - FOUND_FETCH_BITS)];

	if (found->action != action || found->wanted != wanted || !record->hit.site->is_sealed)
		*found = (struct found_fetch){ action, wanted, find_fetch(wanted, record, action) };
	return found->index;
}

bool arguments_lack_after(const struct frame *frame, const struct record *record,
			  const struct action *action)
{
	const struct fetch_plan *fetch_plan = &frame->traced->capture->exit;

	for (size_t i = 0; i < fetch_plan->fetch_count; i++) {
		const struct guarded_fetch *wanted = &fetch_plan->fetches[i];

		if ((fetch_plan->after.count || wanted->fetch.reg >= FLOAT_LOW) &&
		    find_fetch(wanted, record, action) == NO_FETCH)
			return true;
	}
	return false;
}

static bool read_plain_after(struct calls *calls, struct frame *frame, const struct record *record,
			     const struct action *action)
{
	const struct capture *capture = frame->traced->capture;
	const struct plain_integer *plain = capture->plain_after;
	size_t count = capture->exit.after.count;
	struct value *values = arena_alloc(&frame->values, count * sizeof(*values));

	for (size_t i = 0; i < count; i++) {
		int fetch =
			recall_fetch(calls, &capture->exit.fetches[plain[i].fetch], record, action);

		if (!read_plain(&plain[i], record, fetch, &values[i]))
			return false;
	}
	frame->after = (struct values){ values, count };
	return true;
}

static __attribute__((noinline)) const struct value *decode_result(struct calls *calls,
								   struct frame *frame,
								   const struct record *record,
								   const struct action *action)
{
	const struct fetch_plan *fetch_plan = &frame->traced->capture->exit;

	if (frame->traced->capture->plain_after && read_plain_after(calls, frame, record, action))
		return NULL;

	struct fetch_places places;
	struct fetched fetched = fetched_of(calls, frame, record, fetch_plan, &places);

	for (size_t i = 0; i < fetch_plan->fetch_count; i++)
		set_place(&places, i, record,
			  recall_fetch(calls, &fetch_plan->fetches[i], record, action));
	if (fetch_plan->after.count)
		frame->after = decode_values(&fetched, fetch_plan->after, &frame->values);
	frame->tested_at_exit = decode_operands(&fetched, fetch_plan->tested, &frame->values);
	return decode_values(&fetched, fetch_plan->shown, &frame->values).items;
}

const struct value *arguments_decode_result(struct calls *calls, struct frame *frame,
					    const struct record *record,
					    const struct action *action)
{
	const struct capture *capture = frame->traced->capture;
	const struct plain_integer *plain = capture->plain_result;

	if (plain &&
	    read_plain(plain, record,
		       recall_fetch(calls, &capture->exit.fetches[plain->fetch], record, action),
		       &frame->plain_result))
		return &frame->plain_result;
	return decode_result(calls, frame, record, action);
}

const struct value *arguments_read_exception(const struct calls *calls, const struct frame *frame,
					     const struct record *record,
					     const struct action *action, struct arena *arena)
{
	const struct fetch_plan *fetch_plan = action->hook.exception;

	if (!fetch_plan)
		return NULL;

	struct fetch_places places;
	struct fetched fetched = fetched_of(calls, frame, record, fetch_plan, &places);

	fetched.binary = record->hit.site->binary;
	fetched.bias = record->hit.bias;
	for (size_t i = 0; i < fetch_plan->fetch_count; i++)
		set_place(&places, i, record, find_fetch(&fetch_plan->fetches[i], record, action));

	const struct value *exception = decode_values(&fetched, fetch_plan->shown, arena).items;

	return exception->kind == VALUE_UNAVAILABLE ? NULL : exception;
}

bool arguments_pass_at_end(const struct frame *frame)
{
	return condition_passes(frame->traced->capture->condition, frame->tested_at_entry,
				frame->tested_at_exit);
}

static bool may_pass(const struct condition *condition, struct values at_entry)
{
	if (condition->kind == EXPR_AND)
		return may_pass(condition->left, at_entry) && may_pass(condition->right, at_entry);
	if (condition->kind == EXPR_OR)
		return may_pass(condition->left, at_entry) || may_pass(condition->right, at_entry);
	return condition->operands[0].source == OPERAND_EXIT ||
	       condition->operands[1].source == OPERAND_EXIT ||
	       condition_passes(condition, at_entry, (struct values){ 0 });
}

bool arguments_may_pass(const struct frame *frame)
{
	return may_pass(frame->traced->capture->condition, frame->tested_at_entry);
}
