// SPDX-License-Identifier: GPL-2.0-or-later
/* Lets the real loader load a started program, and holds it again before any constructor runs. */
#pragma once

#include "process/mapped_files.h"
#include "process/target.h"

/* For a loader that is run as a command: holds it again once it has mapped its program. */
bool loading_reach_program(struct target *target, struct files *files, struct error *err);

bool loading_finish(struct target *target, struct files *files, struct error *err);

/* The file that goes by this name in DT_NEEDED or LD_PRELOAD, or NULL. */
struct binary *loading_find(const loaded_vector *files, const char *name);

/* Whether every library that one of them needs is among them. */
bool loading_is_complete(const loaded_vector *files);
