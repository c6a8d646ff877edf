// SPDX-License-Identifier: GPL-2.0-or-later
#include "calls/arguments.h"

#include "values/decode.h"

static struct fetched fetched_of(const struct calls *calls, const struct frame *frame,
				 const struct fetch_plan *fetch_plan, const uint8_t *const *bytes)
{
	return (struct fetched){ fetch_plan,
				 bytes,
				 frame->traced->binary,
				 frame->bias,
				 frame->frame_id.position,
				 frame->call.pid,
				 calls->options.is_mapped };
}

static const uint8_t *bytes_of(const struct record *record, int fetch)
{
	return fetch == NO_FETCH ? NULL : record_bytes(record, fetch);
}

bool arguments_read(struct calls *calls, struct frame *frame, const struct record *record,
		    const struct action *action)
{
	const struct capture *capture = frame->traced->capture;
	const struct fetch_plan *fetch_plan = &capture->entry;
	const uint8_t *bytes[MAX_FETCHES];
	struct fetched fetched = fetched_of(calls, frame, fetch_plan, bytes);

	for (size_t i = 0; i < fetch_plan->fetch_count; i++)
		bytes[i] =
			action->entry.fetches ? bytes_of(record, action->entry.fetches[i]) : NULL;
	frame->tested_at_entry = decode_values(&fetched, fetch_plan->tested, &frame->values);
	if (capture_tests_result(capture))
		frame->is_held = !function_set_has(&calls->scopes, &frame->traced->function);
	else if (!condition_passes(capture->condition, frame->tested_at_entry,
				   (struct values){ 0 }))
		return false;
	frame->call.args = decode_values(&fetched, fetch_plan->shown, &frame->values);
	frame->call.is_variadic = capture->is_variadic;
	return true;
}

const struct value *arguments_read_result(const struct calls *calls, struct frame *frame,
					  const struct record *record, const struct action *action)
{
	const struct fetch_plan *fetch_plan = &frame->traced->capture->exit;
	const uint8_t *bytes[MAX_FETCHES];
	struct fetched fetched = fetched_of(calls, frame, fetch_plan, bytes);

	for (size_t i = 0; i < fetch_plan->fetch_count; i++) {
		struct fetch fetch =
			fetch_rebased(fetch_plan->fetches[i].fetch, action->stack_delta);

		bytes[i] = bytes_of(record, site_find_fetch(record->hit.site, &fetch));
	}
	frame->tested_at_exit = decode_values(&fetched, fetch_plan->tested, &frame->values);
	return decode_values(&fetched, fetch_plan->shown, &frame->values).items;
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
