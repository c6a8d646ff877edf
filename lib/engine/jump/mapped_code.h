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

/* The same in a shared mapping, which neither a debugger nor mprotect can make writable. */
int mapped_code_share(struct borrowed *borrowed, const struct mapping *like, int protection,
		      int fd);

/*
 * Gives patched pages, as maps_read_raw() has them, new bytes in one step. It takes the place of
 * any descriptor that was lent.
 */
bool mapped_code_rewrite(struct borrowed *borrowed, const struct mapping *pages,
			 const uint8_t *bytes);

/* The same with a private copy of the bytes that they have, so other threads may be running. */
bool mapped_code_unshare(struct borrowed *borrowed, const struct mapping *pages);

/*
 * The same for all that a stopped thread's process has. If there are any, a system call that the
 * thread is about to make is made later. `options` are as for borrow_begin().
 */
void mapped_code_unshare_all(pid_t tid, long options);

/*
 * Maps their file over patched pages with neither its path nor a descriptor, so it may be deleted
 * or out of the process's reach. False before Linux 5.13, or if none of it is mapped below them.
 */
bool mapped_code_remap_file(struct borrowed *borrowed, const mapping_vector *raw,
			    const struct mapping *pages);

/* For each of `count` pages, whether the process may have a copy of its own. The caller frees it.
 */
bool *mapped_code_find_copies(pid_t tid, uint64_t address, size_t count);

/* Adds `change` to a USDT semaphore, unless that would make it wrap. */
bool mapped_code_change_semaphore(int memory_fd, uint64_t address, int change);
