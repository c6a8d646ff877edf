// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The views at which the entries of gcc's location lists begin and end, which libdw does not read.
 * For this folder only.
 */
#pragma once

#include "dwarf/die.h"

struct location_views {
	const uint8_t *at;
	const uint8_t *end;
};

struct location_views location_views_of(struct binary *binary, Dwarf_Die *variable);

/* Each entry of the list has two. Where there are none, this gives 0. */
uint32_t location_views_next(struct location_views *views);
