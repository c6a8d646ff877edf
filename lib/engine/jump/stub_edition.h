// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One choice of a file's windows, and the edits that have since taken refused sites out of it. The
 * edits only grow, so a process's copy is brought up to date by making those that it lacks.
 */
#pragma once

#include "engine/jump/window_removal.h"
#include "plan/site.h"

struct written_hit {
	const struct site *site; /* NULL for a hook */
	uint32_t offset;	 /* from the first window's stub */
	uint32_t size;		 /* 0 until it has been written, or if it has no window */
	bool is_skipped;
};

struct stub_edition {
	struct windows *windows;
	VECTOR(struct written_hit) hits; /* in the order of the requests */
	bool is_written;
	const struct stub_marks
		*marks;		      /* once they have been wanted; the binary's arena has them */
	struct stub_edition *earlier; /* which processes may still have */

	struct window_removal *removal; /* once there are edits */
	patch_vector skips;		/* jumps over hits, by their offsets */
	patch_vector originals;		/* as from window_removal_advance() */
};

/* What one process has of an edition. */
struct stub_copy {
	const struct stub_edition *edition;
	uint64_t address;	 /* of the first window's stub */
	size_t skips, originals; /* how many of those edits */
};

/* Adds the edits for the sites that have been refused. */
void stub_edition_update(struct stub_edition *edition);

/* Makes the edits in stubs and patches that have just been written. */
void stub_edition_apply(const struct stub_edition *edition, char *first_stub,
			patch_vector *patches);

/* With the earlier ones. */
void stub_edition_free(struct stub_edition *edition);
