// SPDX-License-Identifier: GPL-2.0-or-later
/* An address space that has the recorder's state and a ring in it, and utrace's writes to that. */
#pragma once

#include "engine/jump/ring_set.h"
#include "engine/jump/stub_edition.h"
#include "process/borrow.h"

/* A file's code in one space, once it has been dealt with. */
struct placed_file {
	struct binary *binary;
	uint64_t bias;
	size_t site_count; /* how many of the file's it has, or is known to lack */
	uint64_t recorder_address;
	struct range stubs; /* empty if it is not patched */
	struct range code;  /* from the first patch to the last */
	struct stub_copy copy;
	struct stub_map stub_map; /* only for stacks */
};

struct space {
	unsigned users; /* processes */
	int memory;	/* /proc/PID/mem, or -1 */
	uint64_t state_address;
	uint64_t ring_address;
	struct shared_ring *ring; /* NULL if nothing could be put into the space */
	long uid;
	VECTOR(struct placed_file) files;
	struct map sharers; /* a thread pointer -> how many threads have it */
	bool hides_calls;   /* so its threads stop at every system call */
	bool is_sandboxed;
	bool has_no_ticks;
	bool is_untrimmable; /* refused sites cannot be taken out of it */
	bool has_run_on; /* it has had a second thread or a signal, so a thread may be anywhere */
};

/* It has one user, and nothing in it. */
struct space *space_new(void);

/* Puts the state and a new ring into the borrowed thread's space. The error is a reason. */
bool space_furnish(struct space *space, struct ring_set *rings, struct borrowed *borrowed,
		   struct error *err);

/* For a space that was there before utrace: finds whether the thread may read the cycle counter. */
void space_check_ticks(struct space *space, struct borrowed *borrowed);

/* Puts a new ring in the place of the one that it has. */
bool space_change_ring(struct space *space, struct ring_set *rings, struct borrowed *borrowed,
		       struct error *err);

/* The space of a new process: the parent's own, with one more user, or a copy of it. */
struct space *space_inherit(struct space *parent, pid_t child);

/* For a process whose space is not known: keeps its hits from being taken for its parent's. */
void space_silence(pid_t pid, uint64_t run_id);

/*
 * Once utrace has used half of its descriptors, it keeps none for the memory of a further space.
 * The threads there ask the kernel for their ids instead.
 */
void space_spare_descriptor(struct space *space);

void space_release(struct space *space);

/* Sets a field of its struct space_state. */
#define space_set(space, field, value)                                    \
	space_write(space, offsetof(struct space_state, field),           \
		    &(typeof(((struct space_state *)0)->field)){ value }, \
		    sizeof(((struct space_state *)0)->field))

bool space_write(const struct space *space, size_t offset, const void *bytes, size_t size);

/*
 * Tells the recorder which thread has this thread pointer, or with `tid` 0 that it must ask.
 * `threads` has the ids of the live ones, whose entries are kept if they can be.
 */
void space_name_thread(const struct space *space, uint64_t thread_pointer, pid_t tid,
		       const struct map *threads);

/* Whether the process has its state still, and so has not begun another program unseen. */
bool space_is_in(const struct space *space, pid_t pid);

/* Whether its recorder has given up summoning utrace. */
bool space_has_given_up(const struct space *space);

/* Whether the address is in the stubs of one of its files. */
bool space_is_in_stubs(const struct space *space, uint64_t address);

/* Where the patches are. Returns the count. */
size_t space_list_patched(const struct space *space, struct address_range out[MAX_PATCHED_RANGES]);

/* Tells the recorder that. */
void space_publish_patched(const struct space *space);
