// SPDX-License-Identifier: GPL-2.0-or-later
/* From a file offset to its function, source line and inlined calls. */
#pragma once

#include "binary/binary.h"
#include "trace/event.h"

/*
 * The functions inlined at this offset, innermost first, and then the one that holds them. There
 * is always that last frame, if only with its object and offset. It all lasts as long as the
 * binary, and the same offset gives the same pointers.
 */
struct backtrace symbolize(struct binary *binary, uint64_t file_offset);

/*
 * Opens what can name the places of a file that was traced at another time or on another machine:
 * the file at `path` if it has this build ID, else a debug file that has. Either way the frames
 * have `path` as their object. The caller closes it. `reporter` may be NULL.
 */
bool symbolize_open(const char *build_id, const char *path, struct reporter *reporter,
		    struct binary **out, struct error *err);
