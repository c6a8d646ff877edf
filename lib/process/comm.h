// SPDX-License-Identifier: GPL-2.0-or-later
/* A thread's name, from /proc. */
#pragma once

#include "trace/event.h"

/* Empty if the thread has gone. */
struct comm comm_read(pid_t tid);
