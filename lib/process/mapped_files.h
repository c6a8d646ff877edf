// SPDX-License-Identifier: GPL-2.0-or-later
/* The files that the target's processes map, each opened once. */
#pragma once

#include "base/map.h"
#include "binary/cache.h"
#include "process/maps.h"

/* Begin with the first field set and the rest zeroed. */
struct mapped_files {
	struct reporter *reporter;
	bool is_offline; /* a running target is being kept waiting */
	struct binary_cache cache;
	struct binary *vdso;
	struct map unreadable; /* inodes that have been reported */
	bool has_met_other_root;
};

struct loaded {
	struct binary *binary;
	uint64_t bias; /* the load bias, which is added to its vaddrs */
	struct range addresses;
	bool is_executable; /* the process's program */
};

typedef VECTOR(struct loaded) loaded_vector;

/* As `pid` would find it, or as utrace does if that is 0. */
bool mapped_files_open_path(struct mapped_files *files, pid_t pid, const char *path,
			    struct binary **out, struct error *err);

/* Takes over `fd`, which was opened under `root_fd`, or under utrace's root if that is -1. */
bool mapped_files_open_fd(struct mapped_files *files, int root_fd, int fd, struct binary **out,
			  struct error *err);

/* After `ld.so ./prog` it is prog, once that is mapped. */
bool mapped_files_open_executable(struct mapped_files *files, pid_t pid, struct binary **out,
				  struct error *err);

/* False if it is not the code of an ELF file. */
bool mapped_files_open_mapping(struct mapped_files *files, pid_t pid, const struct mapping *mapping,
			       struct loaded *out);

/* One for each executable mapping in the process. */
void mapped_files_list(struct mapped_files *files, pid_t pid, loaded_vector *out);

bool mapped_files_has_leak_sanitizer(struct mapped_files *files, pid_t pid);

void mapped_files_free(struct mapped_files *files);
