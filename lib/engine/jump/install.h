// SPDX-License-Identifier: GPL-2.0-or-later
/* Maps stubs, patched code and the ring into a process, which keeps no descriptor of them. */
#pragma once

#include "base/buffer.h"
#include "binary/binary.h"
#include "engine/jump/patch.h"
#include "process/borrow.h"
#include "process/maps.h"

/* At the start of every mapping of stubs: what it takes to undo the patches, even for a janitor. */
struct stubs_header {
	uint64_t space_address; /* of the process's struct space_state; see recorder/shared.h */
	uint64_t bias;
	uint64_t inode;		    /* as the maps have it; install_stubs() fills it in */
	uint32_t semaphores_offset; /* from the header, of the vaddrs of USDT semaphores */
	uint32_t semaphore_count;   /* 0 once they have been lowered */
};

/* A run of pages, as the process has it. */
struct replaced_run {
	struct mapping place; /* without a path */
	int protection;
};

typedef VECTOR(struct replaced_run) replaced_run_vector;

struct installation {
	struct binary *binary;
	uint64_t bias;
	uint64_t run_id; /* tells this run's mappings from another utrace's */
	uint64_t stubs_address;
	uint64_t recorder_address; /* among the stubs */
	struct buffer stubs;	   /* begins with a struct stubs_header */
	patch_vector patches;
	bool is_live; /* utrace has attached, and will not stay the process's tracer */
	const mapping_vector *mappings; /* for install_stubs(), if they have just been read */
	displaced_vector displaced;	/* only then */
	replaced_run_vector runs;	/* install_stubs() finds them */
};

void installation_free(struct installation *installation);

/* A free place for `size` bytes of stubs, within reach of all of the file. */
bool install_find_room(pid_t tid, const struct binary *binary, uint64_t bias, size_t size,
		       uint64_t *address, struct error *err);

/* Checks the pages that are to be patched, and maps the stubs. The error is a reason. */
bool install_stubs(struct borrowed *borrowed, struct installation *installation, struct error *err);

/*
 * Then maps the patched pages, and raises the semaphores. No thread may be running in the file's
 * code, or be at a displaced instruction. On failure the code is the file's.
 */
bool install_pages(struct borrowed *borrowed, const struct installation *installation,
		   struct error *err);

/* Both, for a file in whose code no thread has been. On failure the stubs are gone too. */
bool install_patches(struct borrowed *borrowed, struct installation *installation,
		     struct error *err);

/*
 * Zeroed memory of a sealed size that the process shares with utrace, which gets `fd`. It replaces
 * what is at `*address`, unless that is 0.
 */
bool install_shared(struct borrowed *borrowed, size_t size, uint64_t *address, int *fd,
		    struct error *err);

/* Zeroed, writable memory of the process's own. */
bool install_private(struct borrowed *borrowed, size_t size, uint64_t *address, struct error *err);

void install_unmap(struct borrowed *borrowed, uint64_t address, size_t size);
