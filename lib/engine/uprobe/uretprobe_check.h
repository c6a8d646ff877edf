// SPDX-License-Identifier: GPL-2.0-or-later
/* Detects seccomp filters and shadow stacks, which make uretprobes unsafe. */
#pragma once

#include "engine/engine.h"

struct hazards uretprobe_check(const struct engine_options *run, bool has_samples);

enum system_call_fate {
	SYSTEM_CALL_UNKNOWN,
	SYSTEM_CALL_ABSENT,
	SYSTEM_CALL_EXEMPT, /* no seccomp filter applies to it */
	SYSTEM_CALL_FILTERED,
};

/* Finds out by making the call in a child, with zeros for arguments. */
enum system_call_fate uretprobe_check_system_call(long number);
