// SPDX-License-Identifier: GPL-2.0-or-later
/* From a condition as it was typed to a test of one scope's values, for this folder only. */
#pragma once

#include "values/compile.h"
#include "values/test.h"

/* Adds its operands to the tested values of the two compilers. */
bool bind_condition(const struct scope *scope, const struct expr *condition, struct compiler *entry,
		    struct compiler *exit, const struct test **out, struct error *err);
