// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The system calls that a run needs. Each is tried, since a version says nothing of what was
 * left out, backported or forbidden by a sandbox, and the error names the one that is missing.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

bool kernel_features_check_system_calls(struct error *err);
bool kernel_features_check_ptrace(pid_t held, struct error *err);
bool kernel_features_check_children(struct error *err);

/* Whether a path can be resolved safely inside another root directory. */
bool kernel_features_check_other_roots(struct error *err);

/* Random bytes that tell a run from others, and are no secret. It never waits. */
bool kernel_features_draw_run_id(void *id, size_t size, struct error *err);

/* For such checks elsewhere. `source` is the version or the option that brought the feature. */
bool kernel_features_fail(const char *feature, const char *source, struct error *err);

/* Whether a call that failed with this errno is missing or forbidden, and not merely failing. */
bool kernel_features_is_refusal(int code);

/* Whether an attempt to get a descriptor was understood. It closes the descriptor. */
bool kernel_features_is_understood(long result);
