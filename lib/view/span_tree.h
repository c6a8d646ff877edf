// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Gives calls and spans their depths and parents, and keeps each lane strictly nested, as the later
 * stages and a saved trace need it. For span_pairing.c only.
 */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "trace/copy.h"

/* A span whose entry has been reported, and whose exit has not. */
struct shown_span {
	struct call *call;
	struct arena copies;
	struct shown_span *
		*handle; /* its owner's pointer, which is cleared when it ends; or NULL */
};

/* Give it the next sink, and zero the rest. */
struct span_tree {
	struct sink *next;
	uint64_t now_ns;
	struct map lanes;
	VECTOR(struct tree_lane *) spare;
};

/* Passes on an entry, exit or point. An exit ends the spans inside the call, unseen. */
void span_tree_pass(struct span_tree *tree, struct event event);

/* Reports the entry of a span, and sets `*handle`. */
void span_tree_begin(struct span_tree *tree, struct event entry, struct shown_span **handle);

/* Whether no call that began inside it is still open. */
bool span_tree_can_end(const struct span_tree *tree, const struct shown_span *span);

/*
 * Reports its exit, after those of the spans inside it, which end unseen. If it cannot end yet, it
 * does so unseen when it can.
 */
void span_tree_end(struct span_tree *tree, struct shown_span *span, struct event exit);

void span_tree_free(struct span_tree *tree);
