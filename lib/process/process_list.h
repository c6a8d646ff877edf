// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds processes by name and by descent. Those that cannot be traced are left out: utrace, its
 * helpers, kernel threads and zombies.
 */
#pragma once

#include "process/proc.h"

/* Adds those whose command or executable has this name, or whose executable has this path. */
void process_list_named(const char *name, pid_vector *out);

/* Adds the descendants of those that are in the list, each once and after its parent. */
void process_list_descendants(pid_vector *list);
