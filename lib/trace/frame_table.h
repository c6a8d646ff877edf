// SPDX-License-Identifier: GPL-2.0-or-later
/* Interns the functions and frames of a saved trace, and symbolizes those that have no name. */
#pragma once

#include "base/buffer.h"
#include "trace/event.h"
#include "trace/intern.h"

struct symbolizer {
	/*
	 * The frames at the place of a nameless one, innermost first, or none. They must last as
	 * long as the trace.
	 */
	struct backtrace (*find)(struct symbolizer *symbolizer, const struct stack_frame *place);
};

/* Give it a namer, which may be NULL, and zero the rest. */
struct frame_table {
	struct symbolizer *symbolizer;
	struct intern_table table;
	struct buffer key;
};

/* Without a build ID of its own, it has that of the last frame in the same file. */
const struct function *frame_table_function(struct frame_table *table, struct stack_frame saved);

/* More than one, if the namer finds inlined callers. */
struct backtrace frame_table_frames(struct frame_table *table, struct stack_frame saved);

void frame_table_free(struct frame_table *table);
