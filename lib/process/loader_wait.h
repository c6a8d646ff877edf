// SPDX-License-Identifier: GPL-2.0-or-later
/* Lets the real loader load a started program, and holds it again before any constructor runs. */
#pragma once

#include "process/mapped_files.h"
#include "process/target.h"

/* For a loader that is run as a command: holds it again once it has mapped its program. */
bool loader_wait_for_program(struct target *target, struct mapped_files *files, struct error *err);

bool loader_wait_for_libraries(struct target *target, struct mapped_files *files,
			       struct error *err);

/* The file that goes by this name in DT_NEEDED or LD_PRELOAD, or NULL. */
struct binary *loader_find(const loaded_vector *files, const char *name);

/* Whether every library that one of them needs is among them. */
bool loader_is_done(const loaded_vector *files);
