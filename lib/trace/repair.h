// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes the events of a saved trace as regular as live ones, whatever was cut out of it. An entry
 * becomes the child of the call that is open around it, and gets an `unseen` exit if its own is
 * missing. An exit without an entry is marked as alone.
 */
#pragma once

#include "trace/event.h"

/* `added_exits` is kept up to date. */
struct sink *repair_new(struct sink *next, uint64_t *added_exits);
