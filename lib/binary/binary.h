// SPDX-License-Identifier: GPL-2.0-or-later
/* An ELF file on disk. Addresses (vaddr) are the ones that objdump prints. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/reporter.h"
#include "base/vector.h"

struct range {
	uint64_t start;
	uint64_t end; /* exclusive */
};

typedef VECTOR(struct range) range_vector;

static inline bool range_has(struct range range, uint64_t vaddr)
{
	return vaddr >= range.start && vaddr < range.end;
}

/* Of a vector that is sorted by its items' `vaddrs`, the one around this address, or NULL. */
#define range_find(vector, vaddr)                                                   \
	({                                                                          \
		size_t after_ = vector_bisect(vector, it->vaddrs.start <= (vaddr)); \
		after_ &&range_has((vector)->items[after_ - 1].vaddrs, vaddr)       \
			? &(vector)->items[after_ - 1]                              \
			: NULL;                                                     \
	})

struct segment {
	struct range vaddrs; /* the part that the file backs */
	uint64_t file_offset;
	bool is_code;
	bool is_writable;
};

struct binary {
	char *path; /* for people; the file itself is reached through fd */
	int fd;
	dev_t device;
	ino_t inode;
	off_t size;
	uint64_t entry_vaddr;
	bool is_stripped; /* the file itself has no symbol table */
	bool is_go;
	bool is_debug_only; /* it stands in for the file that it describes, and has no code */
	const char *soname; /* or NULL */
	bool has_interpreter;
	bool is_program; /* and no library, though some of those can be run too */
	bool has_text_relocations;
	bool has_landing_pads; /* arm64's BTI: every target of an indirect branch is marked */
	struct range relro;    /* what the loader makes read-only once it has relocated the file */
	VECTOR(const char *) needed;
	int root_fd; /* the root directory of a process that maps it, or -1 for utrace's own */
	struct reporter *reporter; /* may be NULL */
	bool is_offline;	   /* nothing may be downloaded now; what is missed stays missing */
	VECTOR(struct segment) segments;

	struct Elf *elf;
	struct arena arena; /* for what lasts as long as the binary */

	/* For this folder only. */
	struct buffer image; /* what `elf` reads, if the file has no section headers */
	struct fingerprint *fingerprint;
	VECTOR(struct built_index) indexes;
	VECTOR(struct elf_file *) companions; /* the files that its indexes keep open */
};

/* Something that is worked out from a binary on first use, and lasts as long as it does. */
struct index_kind {
	size_t size;
	void (*build)(struct binary *binary, void *index); /* which is zeroed; may be NULL */
	void (*free)(void *index);			   /* what it holds; may be NULL */
};

void *binary_index(struct binary *binary, const struct index_kind *kind);

/* Takes over `fd`, even on failure. */
bool binary_open(int fd, const char *path, struct binary **out, struct error *err);

/* The same for a separate debug file. The file offsets are those of the file it describes. */
bool binary_open_debug(int fd, const char *path, struct binary **out, struct error *err);

#define VDSO_PATH "[vdso]"

/* The code that the kernel maps into every process. */
bool binary_open_vdso(struct binary **out, struct error *err);
/* Gives back the file. What has been read from it lasts, and any further read fails. */
void binary_release(struct binary *binary);

void binary_close(struct binary *binary);

DEFINE_AUTO(struct binary *, binary_close)

/* Whether its size, or the bytes that it loads, differ from when it was opened. */
bool binary_has_changed(const struct binary *binary);

/* In hexadecimal, or NULL. */
const char *binary_build_id(struct binary *binary);

const struct segment *binary_segment_at(const struct binary *binary, uint64_t vaddr);
bool binary_is_code(const struct binary *binary, uint64_t vaddr);

/* `vaddr` must be in a segment. */
uint64_t binary_file_offset(const struct binary *binary, uint64_t vaddr);

/* False if no segment has this offset. */
bool binary_vaddr(const struct binary *binary, uint64_t file_offset, uint64_t *vaddr);

/* Reads from the file, never from a mapping, which would show other tracers' breakpoints. */
bool binary_read(const struct binary *binary, uint64_t vaddr, void *bytes, size_t size);
