// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The ring of a private tracefs instance. It is the cheaper one, but its probes trap in every
 * process that maps the file: set_event_pid only drops the others' records.
 */
#pragma once

#include "engine/uprobe/ring.h"

bool ftrace_open(struct ring_options options, struct ring **out, struct error *err);
