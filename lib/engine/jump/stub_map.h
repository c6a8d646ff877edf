// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where in the program a thread is that a signal has stopped in a stub. Stubs have no unwind table,
 * so the stack of a handler goes on from the file's instruction that the stub stands for.
 */
#pragma once

#include "binary/binary.h"
#include "unwind/steps.h"

enum stub_mark_kind {
	MARK_INSTRUCTION, /* all is as it would be there */
	MARK_CALLED,	  /* the same, but for the return address of the patch's call */
	MARK_HIT,
};

/* A place in the stubs, and the instruction that the program is about to run at that. */
struct stub_mark {
	uint64_t vaddr;
	uint32_t offset; /* from the first window's stub */
	uint8_t kind;
	uint8_t red_zone; /* of a hit */
};

typedef VECTOR(struct stub_mark) stub_mark_vector;

struct stub_marks {
	stub_mark_vector in_stubs; /* in order of offset */
	stub_mark_vector pads; /* in order of vaddr: the jumps that hops lead to, and their stubs */
};

/* Moves them to where they last as long as the arena, for stacks that are read late. */
const struct stub_marks *stub_marks_keep(struct stub_marks *marks, struct arena *arena);

/* The stubs of one file in one process. */
struct stub_map {
	struct range addresses;
	uint64_t bias;
	uint64_t recorder_address;
	uint64_t first_stub_address;
	const struct stub_marks *marks;
};

/* Says what has become of a thread that may be in these stubs, or at a jump that leads to them. */
enum stub_exit stub_map_leave(const struct stub_map *map, struct interrupted_thread *thread);
