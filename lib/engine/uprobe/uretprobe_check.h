// SPDX-License-Identifier: GPL-2.0-or-later
/* What about the kernel or the target rules out a kind of probe. */
#pragma once

#include "plan/plan.h"
#include "process/target.h"
#include "session/config.h"

void uretprobe_check(const struct config *config, const struct target *target,
		     struct plan_options *options);

enum system_call_fate {
	SYSTEM_CALL_UNKNOWN,
	SYSTEM_CALL_ABSENT,
	SYSTEM_CALL_EXEMPT, /* no seccomp filter applies to it */
	SYSTEM_CALL_FILTERED,
};

/* Finds out by making the call in a child, with zeros for arguments. */
enum system_call_fate uretprobe_check_system_call(long number);
