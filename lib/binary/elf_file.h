// SPDX-License-Identifier: GPL-2.0-or-later
/* An ELF file that is opened only for its symbols or DWARF, such as a separate debug file. */
#pragma once

#include <libelf.h>

#include "base/memory.h"

struct elf_file {
	int fd;
	Elf *elf;
	int root_fd; /* what its paths are resolved inside, or -1; not owned */
	char *path;  /* in that root, with no link in it */
};

/* Takes over `fd`, which may be -1. NULL unless it is an ELF file. */
struct elf_file *elf_file_open(int fd, int root_fd);

/* Closes the descriptor alone. What has been read from it lasts. */
void elf_file_release(struct elf_file *file);

void elf_file_close(struct elf_file *file);

DEFINE_AUTO(struct elf_file *, elf_file_close)

/* The part of a path from /proc that follows the root's own, as it does after a chroot. */
const char *elf_file_path_in_root(int root_fd, const char *path);

/* The checksum that .gnu_debuglink holds. */
uint32_t elf_file_checksum(const struct elf_file *file);

/* In hexadecimal, for the caller to free; NULL if there is none or it has an absurd size. */
char *build_id_format(const void *bytes, ssize_t size);
char *build_id_read(Elf *elf);
bool build_id_is_valid(const char *text);
