// SPDX-License-Identifier: GPL-2.0-or-later
/* What install.c and restore.c both ask of a process's code. */
#pragma once

#include "process/borrow.h"
#include "process/maps.h"

/* For mmap, with arm64's PROT_BTI. */
int mapped_code_protection(pid_t tid, const struct mapping *mapping);

/* Maps the descriptor `fd` of the process over `like`, at its offset. 0, or minus the errno. */
int mapped_code_replace(struct borrowed *borrowed, const struct mapping *like, int protection,
			int fd);

/* Adds `change` to a USDT semaphore, unless that would make it wrap. */
bool mapped_code_change_semaphore(int memory_fd, uint64_t address, int change);
