// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes the processes that a target wants into its roots. */
#pragma once

#include "process/mapped_files.h"
#include "process/target.h"

/*
 * One that is only found, by name or descent, is passed over if it has ended, and with a warning if
 * its program cannot be read.
 */
bool attach_processes(struct target *target, struct mapped_files *files, struct error *err);

/* Adds those that have been born since, as some may be while symbols are read. */
void attach_newcomers(struct target *target);
