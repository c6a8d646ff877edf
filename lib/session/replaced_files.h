// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A probe belongs to an inode, and a rebuild or a deployment puts another inode at the path. This
 * watches the paths of the probed files, and arms each file that takes one's place.
 */
#pragma once

#include "base/vector.h"
#include "engine/record.h"

struct session;

/* A zeroed one watches nothing. */
struct replaced_files {
	VECTOR(struct watched_path) paths;
	uint64_t last_look_ns;
};

/*
 * After the first search. A path that the user has named stands for the file that is there now and
 * for older ones that processes still run, so this has the search look in those too.
 */
void replaced_files_begin(struct session *session);

void replaced_files_note(struct session *session, const struct record *record);
void replaced_files_step(struct session *session);

/* At once. When the tracing is over, it warns of a replacement that came too late to be armed. */
void replaced_files_look(struct session *session);

/*
 * A build may go on to strip what it has linked. If the file had taken another's place, takes its
 * probes out, so that the run can go on and arm it anew.
 */
bool replaced_files_forget(struct session *session, struct binary *overwritten);

void replaced_files_free(struct replaced_files *replaced_files);
