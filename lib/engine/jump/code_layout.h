// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Numbers what code an address space has, and tells the recorder the number. Each stack carries it,
 * and so is unwound by the files of its time, however late it is read.
 */
#pragma once

#include "engine/jump/space.h"
#include "process/mapped_files.h"

/* Call it before any new code or stub can run. `mappings` are as maps_read_all() gives them. */
void code_layout_publish(const struct space *space, struct mapped_files *files, pid_t pid,
			 const mapping_vector *mappings);
