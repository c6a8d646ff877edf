// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a process has its vDSO. */
#pragma once

#include <sys/types.h>

#include "binary/binary.h"

/* False if it has none. */
bool vdso_place_find(pid_t tid, struct range *out);
