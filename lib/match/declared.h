// SPDX-License-Identifier: GPL-2.0-or-later
/* Which C declaration a function has: one of --proto, or with --pretty a built-in one. */
#pragma once

#include "match/select.h"
#include "values/prototype_scope.h"
#include "values/request.h"

/* `scope` is that of match_scope(). The answer has no function if there is no declaration. */
struct prototype_scope declared_scope(const struct match *match, const struct scope *scope,
				      const struct request *request);
