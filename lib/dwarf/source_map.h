// SPDX-License-Identifier: GPL-2.0-or-later
/* What DWARF says about an address: its source line and inlined calls. */
#pragma once

#include "binary/binary.h"
#include "trace/event.h"

typedef VECTOR(struct stack_frame) frame_vector;

/* Adds at least one frame, innermost first, with as much as is known of function, file and line. */
void source_map_frames(struct binary *binary, uint64_t vaddr, frame_vector *out);
