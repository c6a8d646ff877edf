// SPDX-License-Identifier: GPL-2.0-or-later
/* What about the kernel or the target rules out a kind of probe. */
#pragma once

#include "config.h"
#include "plan/plan.h"
#include "process/target.h"

void hazards_assess(const struct config *config, const struct target *target,
		    struct plan_options *options);

/* Why a uretprobe is not safe on this release of Linux, or NULL. */
const char *hazards_of_uretprobe(const char *release, bool has_seccomp);
