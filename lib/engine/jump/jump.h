// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The jump engine: a site is a jump to a stub, patched into a program that utrace starts, and its
 * hits come through shared memory.
 */
#pragma once

#include "engine/engine.h"

/* Touches nothing yet. */
struct engine *jump_engine_new(struct engine_options options);
