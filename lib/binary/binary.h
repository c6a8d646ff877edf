// SPDX-License-Identifier: GPL-2.0-or-later
/* An ELF file on disk. Addresses (vaddr) are the ones that objdump prints. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/arena.h"
#include "base/vector.h"

struct range {
	uint64_t start;
	uint64_t end; /* exclusive */
};

static inline bool range_has(struct range range, uint64_t vaddr)
{
	return vaddr >= range.start && vaddr < range.end;
}

struct segment {
	struct range vaddrs; /* the part that the file backs */
	uint64_t file_offset;
	bool is_code;
};

struct binary {
	char *path; /* for people; the file itself is reached through fd */
	int fd;
	dev_t device;
	ino_t inode;
	uint64_t entry_vaddr;
	bool is_stripped; /* the file itself has no symbol table */
	bool is_go;
	VECTOR(struct segment) segments;

	/* For this folder only. The indexes are built on first use. */
	struct Elf *elf;
	struct arena arena;
	struct symbol_index *symbols;
	struct frame_index *frames;
	struct import_index *imports;
};

/* Takes over `fd`, even on failure. */
bool binary_open(int fd, const char *path, struct binary **out, struct error *err);
void binary_close(struct binary *binary);

DEFINE_AUTO(struct binary *, binary_close)

const struct segment *binary_segment_at(const struct binary *binary, uint64_t vaddr);
bool binary_is_code(const struct binary *binary, uint64_t vaddr);

/* `vaddr` must be in a segment. */
uint64_t binary_file_offset(const struct binary *binary, uint64_t vaddr);

/* Reads from the file, never from a mapping, which would show other tracers' breakpoints. */
bool binary_read(const struct binary *binary, uint64_t vaddr, void *bytes, size_t size);
