// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's lists of possible, present and online CPUs. For this folder only. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* "online" or "present"; -1 if sysfs does not have it. */
int cpus_open_list(const char *name);

/* Sets a flag for each of `count` CPUs, as the list is now. False if it cannot be read. */
bool cpus_read_list(int fd, bool *is_listed, size_t count);

size_t cpus_count_online(void);
