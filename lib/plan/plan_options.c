// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/plan_options.h"

#include "values/request.h"

bool value_options_add_conditions(const struct value_options *options, struct request *request,
				  struct error *err)
{
	vector_each(text, &options->conditions) {
		if (!request_add_condition(request, *text, err))
			return false;
	}
	return true;
}

bool value_options_add_groupings(const struct value_options *options, struct request *request,
				 struct error *err)
{
	vector_each(text, &options->groups) {
		if (!request_add_group(request, *text, err))
			return false;
	}
	vector_each(text, &options->totals) {
		if (!request_add_total(request, *text, err))
			return false;
	}
	return true;
}
