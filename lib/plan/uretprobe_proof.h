// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Proves that a uretprobe cannot hurt. It replaces the return address, so nothing may unwind,
 * read or abandon the frame while the call lasts. For this folder only.
 */
#pragma once

#include "plan/file_plan.h"

/* NULL if the function and all that it calls are safe; otherwise why they may not be. */
const char *uretprobe_proof_doubt(struct file_plan *file, const struct cfg *cfg);
