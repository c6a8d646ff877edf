// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A window is a run of whole instructions that a jump to a stub replaces. The stub runs them, with
 * a hit before each that has a site, and jumps back. This chooses the windows of one file, and
 * writes their stubs. It reads files, and touches no process.
 */
#pragma once

#include "base/buffer.h"
#include "binary/binary.h"
#include "engine/jump/patch.h"
#include "engine/jump/stub_map.h"

/* A hit that is wanted each time that the instruction at `vaddr` is about to run. */
struct window_request {
	uint64_t vaddr;
	bool reads_below_stack; /* what is just below the stack pointer must be as it was */
	const char *refusal;	/* the result: why it has no window, as a constant text; or NULL */
};

struct windows;

/* The requests are in order of address. Several may have one address, and are then hit in turn. */
struct windows *windows_choose(struct binary *binary, struct window_request *requests,
			       size_t count);
void windows_free(struct windows *windows);

/* Appends code that leaves the registers and flags as they were, and runs on into what follows. */
typedef void windows_hit_fn(void *context, size_t request, struct buffer *stubs);

struct stub_layout {
	uint64_t bias;
	uint64_t stubs_address; /* where the first byte of the buffer will be */
	windows_hit_fn *add_hit;
	void *context;
	displaced_vector *displaced; /* is added to, unless it is NULL */
	struct stub_marks *marks;    /* the same, for all but the hits */
};

/* The most that windows_write() appends, if each hit takes `hit_size` bytes. */
size_t windows_stub_size(const struct windows *windows, size_t hit_size);

/* False if something is out of reach from the stubs. */
bool windows_write(const struct windows *windows, struct stub_layout layout, struct buffer *stubs,
		   patch_vector *patches);

/* Whether a hop leads there. */
bool windows_has_pad(const struct windows *windows, uint64_t vaddr);

/* Appends bytes as patches of the largest size. */
void patches_add(patch_vector *patches, uint64_t vaddr, const char *bytes, size_t size);

/* For --dry-run: each window, its instructions, and what replaces them. */
void windows_describe(const struct windows *windows, struct buffer *out);
