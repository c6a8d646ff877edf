// SPDX-License-Identifier: GPL-2.0-or-later
/* Go's register convention, where its debug information is incomplete. For this folder only. */
#pragma once

#include "dwarf/scope.h"

/* Replaces the locations that DWARF gives the parameters at the entry, and places the results. */
void go_locations_apply(struct scope *scope);
