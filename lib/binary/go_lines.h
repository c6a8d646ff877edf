// SPDX-License-Identifier: GPL-2.0-or-later
/* Source lines and inlined calls from Go's table of functions. For this folder only. */
#pragma once

#include "binary/source_map.h"

/* As source_map_frames(), but adds nothing and fails if the address is not in Go code. */
bool go_lines_frames(struct binary *binary, uint64_t vaddr, frame_vector *out);
