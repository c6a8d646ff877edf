// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/gate_plan.h"

/*
 * A call is rejected at its entry unless it begins a span, or is held until its result can be
 * tested. The reader keeps a frame for those.
 */
const struct filter *gate_plan_filter(const struct site *site)
{
	const struct traced *traced = site_sole_traced(site);

	if (!traced || traced->function.span_marks.begins || capture_tests_result(traced->capture))
		return NULL;
	return traced->capture->filter;
}

static bool opens_frame(const struct action *action)
{
	return action_reports(action->kind) && action->kind != ACTION_POINT;
}

static bool is_lone(const struct traced *traced)
{
	return !traced->has_returns && (traced->may_be_filtered || traced->is_import);
}

/* Where a call pushes nothing, the mark that a jump leaves might be taken by a frameless caller. */
static enum site_role role_of(const struct site *site, const struct action *action)
{
	if (opens_frame(action))
		return is_lone(action->entry.traced) ? ROLE_LONE_ENTRY : ROLE_ENTRY;
	if (site->actions.count > 1)
		return ROLE_OTHER;
	if (action->kind == ACTION_JUMP && arch.call_push)
		return ROLE_JUMP;
	if (action->condition.code || action->is_guarded)
		return ROLE_OTHER;
	return action->kind == ACTION_RETURN  ? ROLE_RETURN
	       : action->kind == ACTION_POINT ? ROLE_POINT
					      : ROLE_OTHER;
}

void gate_plan_set_role(const struct site *site, struct site_descriptor *descriptor)
{
	const struct action *chosen = NULL;

	vector_each(action, &site->actions) {
		if (!chosen || (opens_frame(action) && !opens_frame(chosen)))
			chosen = action;
	}
	descriptor->goroutine_register = site->is_go ? arch.goroutine_register : NO_BASE;
	if (!chosen)
		return;
	descriptor->role = role_of(site, chosen);
	/* A point closes the frames below its own, as a return just below it would. */
	descriptor->frame_distance =
		(int32_t)chosen->stack_delta - (descriptor->role == ROLE_POINT);
}

/* The numbers are shifted to the top of the word, where all sizes wrap round alike. */
struct number_test gate_plan_test(const struct filter *filter, uint16_t if_false, uint16_t if_true)
{
	unsigned shift = 8 * (WORD - filter->size);
	uint64_t constant = filter->constant << shift;
	uint64_t lowest = filter->is_signed ? (uint64_t)INT64_MIN : 0;
	struct number_test test = { { if_false, if_true }, shift, .mask = UINT64_MAX };
	uint64_t most;

	switch (filter->comparison) {
	case COMPARE_EQUAL:
		test.least = most = constant;
		break;
	case COMPARE_UNEQUAL:
		test.least = constant + 1;
		most = constant - 1;
		break;
	case COMPARE_LESS:
	case COMPARE_NOT_GREATER:
		test.least = lowest;
		most = constant - (filter->comparison == COMPARE_LESS);
		break;
	case COMPARE_GREATER:
	case COMPARE_NOT_LESS:
		test.least = constant + (filter->comparison == COMPARE_GREATER);
		most = lowest - 1;
		break;
	default:
		test.mask = constant;
		test.least = filter->comparison == COMPARE_SHARES_BITS;
		most = test.least ? UINT64_MAX : 0;
	}
	test.span = most - test.least;
	/* Nothing is less than the lowest number, or greater than the highest. */
	if (test.span == UINT64_MAX &&
	    (filter->comparison == COMPARE_LESS || filter->comparison == COMPARE_GREATER))
		test.next[true] = if_false;
	return test;
}

struct fetch gate_plan_fetch(const struct site *site, const struct filter *filter)
{
	struct fetch fetch = filter->fetch;

	fetch.key = 0;
	fetch.stack_delta = 0;
	fetch.block_words = 0;
	fetch.ends_at_zero = false;
	return fetch_rebased(fetch, site->actions.items->stack_delta);
}

static bool is_fetch(const struct site *site, int index, const struct fetch *fetch)
{
	return index != NO_FETCH && &site->fetches.items[index] == fetch;
}

/* Only a site with one action has blank records. All else that it needs is in registers, or sure.
 */
bool gate_plan_is_for_pairing(const struct site *site, const struct fetch *fetch)
{
	const struct action *action = site->actions.items;

	if (site->actions.count != 1)
		return true;
	return is_fetch(site, action->caller_fetch, fetch) ||
	       (action->is_guarded && (is_fetch(site, action->guard_fetches[0], fetch) ||
				       is_fetch(site, action->guard_fetches[1], fetch))) ||
	       (action->kind == ACTION_JUMP &&
		is_fetch(site, action->exit.jump.target_fetch, fetch));
}
