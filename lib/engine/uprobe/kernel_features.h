// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What utrace needs of the kernel. Each feature is tried, since a version says nothing of what was
 * left out, brought back or forbidden by a sandbox, and the error names the one that is missing.
 */
#pragma once

#include "session/config.h"

bool kernel_features_check_system_calls(struct error *err);

/* After tracing_require(). */
bool kernel_features_check_tracefs(struct error *err);

bool kernel_features_check_ptrace(pid_t held, struct error *err);

bool kernel_features_check_children(struct error *err);

/*
 * Adds to the failure in `err` what the perf ring lacks, if anything, and returns false. This is
 * not checked ahead, because the first perf event on a machine takes milliseconds to open.
 */
bool kernel_features_explain_perf(const struct config *config, struct error *err);
