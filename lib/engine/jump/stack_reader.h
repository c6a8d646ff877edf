// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts together the stacks that come before the hits of one ring; see recorder/stack_format.h. */
#pragma once

#include "base/buffer.h"
#include "engine/jump/stub_map.h"
#include "engine/jump/walk_table.h"
#include "engine/jump/walked_stacks.h"
#include "engine/record.h"

/* Those of one thread whose hits are still to come: more than one if signal handlers came between.
 */
struct pending_stacks;

/* All the code that a process had at some time. */
struct code_layout {
	loaded_vector files; /* in order of address */
	VECTOR(struct stub_map) stubs;
};

/* Begin with the first field set and the rest zeroed. */
struct stack_reader {
	struct walk_table *table;
	VECTOR(struct code_layout) layouts; /* by their numbers, which begin at 1 */
	struct walked_stacks walked;

	/* Of the last hit. */
	struct sample sample;
	struct walk_origin origin;
	struct buffer bytes;
};

/* The number of that layout, which is copied if it is new. */
uint32_t stack_reader_add_layout(struct stack_reader *reader, const struct code_layout *layout);

/* `words` are those after a record's head. `*pending` is NULL at first. False if they are no part.
 */
bool stack_reader_add_part(struct pending_stacks **pending, const uint64_t *words, size_t count);

/*
 * Gives a hit its stack or its sample, which lasts until the next. If neither came, its stack has
 * the site alone, and is cut.
 */
void stack_reader_complete(struct stack_reader *reader, struct pending_stacks *pending,
			   uint64_t site_name, struct record *hit);

void stack_reader_free_pending(struct pending_stacks *pending);
void stack_reader_free(struct stack_reader *reader);
