// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The functions that --leaks watches. Every definition in every file is taken, since one allocator
 * may stand in for another or be built on it.
 *
 * One that allocates is a traced call. One that only frees is a point at its entry, which needs
 * neither a stack nor a return. What a call or point means is told by the names of its values.
 */
#pragma once

#include "match/select.h"

#define HEAP_SIZE "size"   /* of the new block, */
#define HEAP_COUNT "count" /* times this, if it is there */
#define HEAP_BLOCK "block" /* the one that is freed, or resized */
/* Where posix_memalign is to put the new block. At a point: where a word was just stored. */
#define HEAP_OUT "out"
#define HEAP_STORED "stored" /* that word */
#define HEAP_RESULT "result" /* at a point: the block that the call around it will return, */
#define HEAP_FRAME "frame"   /* if this, the stack pointer, is as at the call's entry */

void allocators_select(struct binary *binary, match_vector *out);

/* For a match that has a `heap_function`. It goes by the calling convention alone. */
struct scope allocators_scope(const struct match *match);
