// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Pairs entries with exits by their position on the stack, never by counting, so that a return
 * which does not come costs no other call its own. For this folder only.
 */
#pragma once

#include "calls/state.h"

/* Returns what calls_add() does. */
bool pair_hit(struct calls *calls, const struct record *record);
