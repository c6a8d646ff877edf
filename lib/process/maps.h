// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads /proc/PID/maps, and opens a process's mapped files, root and memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/vector.h"

struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t file_offset;
	ino_t inode; /* 0 if there is no file */
	char *path;
	bool is_code;
	bool is_readable;
	bool is_writable;
	bool is_shared;
	bool is_patched; /* some of it is the jump engine's copy of the file; see patched_maps.h */
};

typedef VECTOR(struct mapping) mapping_vector;

/*
 * Adds the executable mappings, in order of address; none if the process has gone. Patched pages
 * are given as their file's, and stubs are left out.
 */
void maps_read(pid_t pid, mapping_vector *out);

/* The same, with those that are not executable. */
void maps_read_all(pid_t pid, mapping_vector *out);

/* The same, with the jump engine's mappings as the kernel shows them. */
void maps_read_raw(pid_t pid, mapping_vector *out);

/* The one that has this address, or NULL. */
const struct mapping *maps_find(const mapping_vector *mappings, uint64_t address);

/* Whether it carries on the mapping of code before it, as where a file has been mapped back. */
bool maps_continues_code(const mapping_vector *mappings, const struct mapping *mapping);

void maps_free(mapping_vector *mappings);

#define maps_free_by_scope maps_free

typedef void maps_visit_fn(pid_t pid, const struct mapping *mapping, void *context);

/* Every executable mapping of a file in every process but utrace. */
void maps_visit_all(maps_visit_fn *visit, void *context);

/*
 * The very file that is mapped, even if it was deleted or is in a container; or -1 and errno.
 * After the process has gone, the file at its path serves if it is still the same one.
 */
int maps_open(pid_t pid, const struct mapping *mapping);

/* The process's root directory, or -1 if it has utrace's own view of the files. */
int maps_open_root(pid_t pid);

/* /proc/PID/mem, or -1. Unlike process_vm_readv, it reaches code that may only be executed. */
int maps_open_memory(pid_t pid, int flags);

/* Changes when code is mapped or unmapped, and is cheap to ask for; -1 if the process has gone. */
long maps_code_size(pid_t pid);
