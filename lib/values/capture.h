// SPDX-License-Identifier: GPL-2.0-or-later
/* All that is read of one function's calls, or at one point, and their condition. */
#pragma once

#include "dwarf/scope.h"
#include "values/condition_filter.h"
#include "values/plain_integers.h"
#include "values/prototype_scope.h"
#include "values/request.h"

struct capture {
	struct fetch_plan entry;
	struct fetch_plan exit; /* it shows one value or none, besides those of -A */
	const struct condition *condition;
	const struct filter *filter; /* may be NULL */
	/* Each is NULL unless such integers are all that is needed then. */
	const struct plain_integer *plain_args, *plain_result, *plain_after;
	uint8_t added_args; /* as in struct call */
	bool is_variadic;   /* the parameters are shown, and more arguments may follow them */
};

/* Whether it takes the result to tell if a call passes. */
static inline bool capture_tests_result(const struct capture *capture)
{
	return capture->exit.tested.count;
}

/*
 * The capture lasts as long as the request. `place` names the scope in messages. It fails only if
 * `is_tested` and a condition does not resolve, and the error is then the reason.
 *
 * A `prototype` that has a function is shown in place of the scope. Expressions may use either.
 */
bool capture_make(struct request *request, const struct scope *scope,
		  const struct prototype_scope *prototype, const char *place, bool is_tested,
		  const struct capture **out, struct error *err);

/* NULL if at least a part of it can be read, and otherwise the reason. */
const char *capture_obstacle(const struct variable *variable, const struct fetch_limits *limits);
