// SPDX-License-Identifier: GPL-2.0-or-later
/* Source lines and inlined calls from Go's pclntab. */
#pragma once

#include "dwarf/source_map.h"

/* As source_map_frames(). Adds nothing and fails outside Go code, or where DWARF knows more. */
bool go_lines_frames(struct binary *binary, uint64_t vaddr, frame_vector *out);

/* The source file of the Go function around this address, or NULL. */
const char *go_lines_file(struct binary *binary, uint64_t vaddr);
