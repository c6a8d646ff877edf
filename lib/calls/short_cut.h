// SPDX-License-Identifier: GPL-2.0-or-later
/* Pairs the hits that leave nothing to work out, which are nearly all. For this folder only. */
#pragma once

#include "calls/state.h"

/* Does just what pair_hit() does, and leaves all other hits to that. */
bool short_cut_hit(struct calls *calls, const struct record *record);
