// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A set-uid program gets no privileges while an unprivileged tracer holds it. Its exec
 * is made again once it has been let go. That covers every way to exec, and costs nothing for an
 * exec that fails. Only a program that utrace may not read is let go beforehand instead.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

/*
 * Whether the execve that a thread is about to make would cost the program its set-uid, set-gid or
 * capabilities, and utrace may not read the program either. Once that has started, the process is
 * closed to utrace, and the exec cannot be made again.
 */
bool set_uid_would_be_lost(pid_t tid, uint64_t path_address);

/* Whether a process that is held at its exec has been denied them. */
bool set_uid_was_denied(pid_t pid);

/* Lets go of that process, and has it make the same exec again. On failure it is still held. */
bool set_uid_exec_again(pid_t pid, struct error *err);
