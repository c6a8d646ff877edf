// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A probe belongs to an inode, and a rebuild or a deployment puts another inode at the path. This
 * watches the paths of the probed files, and arms each file that takes one's place.
 */
#pragma once

#include "session/arming.h"

/* Begin with the first three fields set and the rest zeroed. */
struct replaced_files {
	struct search *search;
	struct arming *arming;
	struct reporter *reporter;

	VECTOR(struct watched_path) paths;
	uint64_t last_look_ns;
	uint64_t last_check_ns;
};

/*
 * After the first search. A path that the user has named stands for the file that is there now and
 * for older ones that processes still run, so this has the search look in those too.
 */
void replaced_files_begin(struct replaced_files *replaced);

void replaced_files_note(struct replaced_files *replaced, const struct record *record);
void replaced_files_step(struct replaced_files *replaced);

/*
 * Polls the paths now. When the tracing is over, it warns of a replacement that came too late to be
 * armed.
 */
void replaced_files_look(struct replaced_files *replaced);

/*
 * Fails if a probed file was overwritten in place, and the tracing must stop. One that had taken
 * another's place is only armed anew, since a build may go on to strip what it has linked. The
 * first of these does nothing if the last check was a moment ago.
 */
bool replaced_files_check(struct replaced_files *replaced, struct error *err);
bool replaced_files_check_now(struct replaced_files *replaced, struct error *err);

void replaced_files_free(struct replaced_files *replaced);
