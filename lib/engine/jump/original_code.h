// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts the files' own code in the place of patched pages. */
#pragma once

#include "engine/jump/leftovers.h"
#include "process/borrow.h"

/*
 * The process is frozen. Without a `borrowed` thread, or where a file cannot be mapped again, the
 * pages stay a memfd's and get the file's bytes. On failure the other files are still restored.
 */
bool original_code_restore(const struct leftovers *leftovers, struct borrowed *borrowed,
			   struct error *err);
