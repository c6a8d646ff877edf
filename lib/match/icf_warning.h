// SPDX-License-Identifier: GPL-2.0-or-later
/* Identical code folding gives several functions one address, so a probe sees the calls of all. */
#pragma once

#include "match/select.h"

/* Names the functions that were folded into a match. A mere alias is the same function. */
void icf_warn(const match_vector *matches, struct reporter *reporter);
