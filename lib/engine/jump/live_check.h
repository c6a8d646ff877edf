// SPDX-License-Identifier: GPL-2.0-or-later
/* The reasons not to attach to a process that can be seen without stopping it. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* The error is a reason. */
bool live_check_process(pid_t pid, struct error *err);
