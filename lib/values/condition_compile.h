// SPDX-License-Identifier: GPL-2.0-or-later
/* Compiles a condition of --if for one scope, for this folder only. */
#pragma once

#include "values/compile.h"
#include "values/request.h"

struct condition_compiler {
	struct request *request; /* its values give types to those that have none */
	const struct scope *scope;
	struct compiler *entry;
	struct compiler *exit;
	struct error *err;
	bool doubts_sign; /* set if it matters whether an untyped value is narrower than a word */
};

/* Adds its operands to the tested values of the two compilers. */
bool condition_compile(struct condition_compiler *context, const struct expr *condition,
		       const struct condition **out);
