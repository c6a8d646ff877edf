// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The signals that kill processes, from the kernel's process events connector. Only a parent can
 * wait for a process, but the connector tells of every one on the machine.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct fatal_signal {
	pid_t pid;
	pid_t culprit; /* the thread that took a signal which dumps core, or 0 */
	int signal;    /* 0 if only the culprit is known so far */
};

/* A descriptor to read from, or -1: outside the first namespaces the kernel has no connector. */
int fatal_signals_open(void);

/* Never waits. A death is told once for each thread. */
bool fatal_signals_read(int fd, struct fatal_signal *out);

void fatal_signals_close(int fd);
