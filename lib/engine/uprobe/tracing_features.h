// SPDX-License-Identifier: GPL-2.0-or-later
/* What the engine needs of tracefs and perf, tried as in process/kernel_features.h. */
#pragma once

#include "base/error.h"

/* After tracefs_io_require(). */
bool tracing_features_check(struct error *err);

/*
 * Adds to the failure in `err` what the perf ring lacks, if anything. This is not checked ahead,
 * because the first perf event on a machine takes milliseconds to open.
 */
void tracing_features_explain_perf(bool ignores_children, struct error *err);
