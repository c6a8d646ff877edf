// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kernel cannot write to the target's code on behalf of a process that has SIGKILL pending. If
 * that comes while probes are going in or out, it logs "leaking uprobe" and leaves the breakpoints
 * there for good. So those system calls are made by a child, which utrace's death does not reach.
 */
#pragma once

#include "base/error.h"

/*
 * Runs `work` to its end, with the caller's memory, descriptors and errno but another pid. The
 * descriptors stay open until then, whatever becomes of the caller.
 */
void unkillable_run(void (*work)(void *context), void *context);

/* As tracefs_io_write(), for a file that turns probes on or off. */
bool unkillable_write(const char *text, const char *path_format, ...) PRINTF_LIKE(2);
