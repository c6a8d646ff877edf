// SPDX-License-Identifier: GPL-2.0-or-later
/* The members of a struct, and those of all its bases. For this folder only. */
#pragma once

#include "values/known_names.h"
#include "values/lvalue.h"

/* Makes the value its member, if it has one of that name, which may be Base::name. */
bool member_search(struct lvalue *value, const char *name, struct arena *arena);

void member_search_list(const struct type *type, struct known_names *out);
