// SPDX-License-Identifier: GPL-2.0-or-later
/* The restartable sequence (rseq) that a thread may have been stopped in. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* The abort handler of the sequence that the thread is in at `pc`, or else `pc`. */
uint64_t rseq_resume_address(pid_t tid, int memory_fd, uint64_t pc);
