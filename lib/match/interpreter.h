// SPDX-License-Identifier: GPL-2.0-or-later
/* Targets whose functions are mostly not native code. For this folder only. */
#pragma once

#include "match/search.h"

/* If the target runs such a language, adds a clause that says so, and what can be traced. */
void interpreter_explain(const struct search *search, struct buffer *out);
