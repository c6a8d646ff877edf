// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds a process's /tmp/perf-PID.map, and decides whether to believe it. Anybody may make a file
 * of that name, and utrace may be root.
 */
#pragma once

#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "base/error.h"

/* What is known of the process is kept, since its stacks may be unwound after it has gone. */
struct perf_map_file {
	pid_t pid;
	uint64_t start_ns;   /* of the process, which tells it from a later one with its pid */
	uint64_t program_ns; /* when its program began; like that, by CLOCK_BOOTTIME */
	uid_t user;
	int folder_fd; /* its /tmp, or -1 if that is utrace's own */
	char path[32]; /* as it would name the file; empty if it had gone, or has no /tmp */
};

/* `exec_ns` is when it called exec, by CLOCK_MONOTONIC; or 0 if that was not seen. */
void perf_map_file_init(struct perf_map_file *file, pid_t pid, uint64_t exec_ns);

/* A descriptor, or -1. The error is a reason, and its code ENOENT if there is no file. */
int perf_map_file_open(struct perf_map_file *file, struct stat *info, struct error *err);

void perf_map_file_free(struct perf_map_file *file);
