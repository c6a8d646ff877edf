// SPDX-License-Identifier: GPL-2.0-or-later
/* The conditions of --if, for the calls of a saved trace. */
#pragma once

#include "base/reporter.h"
#include "trace/event.h"
#include "values/request.h"

enum saved_outcome {
	SAVED_PASSES,
	SAVED_FAILS, /* or the trace does not decide it */
	SAVED_AWAITS_EXIT,
};

struct saved_condition;

/* Of all the request's conditions. The request must outlive it. */
struct saved_condition *saved_condition_new(struct request *request);
void saved_condition_free(struct saved_condition *condition);

/* Only an entry that is not alone can await its exit. */
enum saved_outcome saved_condition_judge(struct saved_condition *condition,
					 const struct event *event);

/* Warns of what could not be judged. False, with the reason reported, if nothing could. */
bool saved_condition_report(struct saved_condition *condition, struct reporter *reporter);
