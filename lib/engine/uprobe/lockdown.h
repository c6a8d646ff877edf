// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's lockdown, which at its strictest hides tracefs and forbids perf to read registers.
 */
#pragma once

#include <stdbool.h>

bool lockdown_forbids_tracing(void);
