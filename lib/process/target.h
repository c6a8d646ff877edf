// SPDX-License-Identifier: GPL-2.0-or-later
/* The processes that a run is about: one that utrace started, or those that it attached to. */
#pragma once

#include "base/map.h"
#include "process/launch.h"
#include "process/proc.h"

struct root {
	pid_t pid;
	int pidfd;     /* -1 once it has ended */
	bool is_found; /* by name or descent, so that it is no error if it ends early */
};

/* What -p and --children ask for; see attach.h. */
struct wanted_processes {
	const pid_vector *pids;
	char *const *names;
	size_t name_count;
	bool has_descendants;
};

struct target {
	struct wanted_processes wanted;
	VECTOR(struct root) roots;
	struct map left_out; /* the pids of those that were found, and could not be made roots */
	int wake_fd;	     /* readable when target_update has something to do */
	pid_t program;	     /* the one that was started, until it has ended */
	bool is_held;
	int status;	/* the program's, as a shell gives it */
	int signal;	/* that killed it, or 0 */
	int exec_errno; /* why it could not be run */

	/* See follow.h. */
	bool is_following;
	bool is_letting_go;
	bool is_suspended;  /* job control has stopped the program */
	bool takes_no_more; /* threads, since utrace is about to be suspended */
	int stop_fd;
	uint64_t stops;			  /* so far */
	uint64_t next_round;		  /* the count at which every thread is asked again */
	pid_vector unasked;		  /* in this round */
	pid_t stopped;			  /* the thread that is being held */
	struct map tracees;		  /* by tid */
	struct follow_observer *observer; /* or NULL */
	struct map unannounced;		  /* for that: new threads, held until their parent stops */
};

bool target_init(struct target *target, struct error *err);

/* Leaves the program held. */
bool target_launch(struct target *target, const struct launch *launch, const char *path,
		   struct error *err);

/* Does nothing to the process. A thread's id stands for its process. */
bool target_attach(struct target *target, pid_t pid, struct error *err);

bool target_has_root(const struct target *target, pid_t pid);

void target_release(struct target *target);

/* For this folder: the program has been waited for, with this status. */
void target_note_end(struct target *target, int status);

/* Takes note of the roots that have ended, and returns whether any has not. */
bool target_update(struct target *target);

/* A program that is still held has run none of its own code, and is killed. */
void target_free(struct target *target);
