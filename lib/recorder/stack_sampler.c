// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/stack_sampler.h"

#include "recorder/lane_writer.h"
#include "recorder/stack_walker.h"

enum {
	PART_HEAD_WORDS = HEAD_WORDS + sizeof(struct stack_part) / WORD,
	SPARE_RETURNS = 8,
};

_Static_assert(PART_HEAD_WORDS + MAX_RETURNS <= MAX_HIT_WORDS, "a part fits in a record");

/* A stack is written in stages, each of which is one record. */
struct sampling {
	uint8_t kind;	/* of the next part; PART_VOID once there is none */
	uint8_t index;	/* as in struct stack_part */
	uint16_t words; /* the room that it needs */
};

/* A record's size is needed before the walk, so it is taken from the last one from that place. */
static inline uint16_t *depth_hint(struct space_state *space, uint64_t stack_pointer)
{
	return &space->depth_hints[(stack_pointer * GOLDEN_RATIO >> 32) % DEPTH_HINTS];
}

static inline struct sampling to_walk(size_t room)
{
	return (struct sampling){ PART_RETURNS, .words = room < MAX_RETURNS ? room : MAX_RETURNS };
}

static inline struct sampling to_copy(const struct space_state *space)
{
	return (struct sampling){ PART_REGISTERS, .words = space->sampler.register_count };
}

static inline struct sampling to_copy_part(const struct space_state *space,
					   const struct site_descriptor *site,
					   const uint64_t *registers, unsigned index)
{
	uint64_t bottom = registers[site->stack_register], offset = index * STACK_PART_SIZE;
	uint64_t size = goroutine_top(site, registers) - bottom;

	if (LOAD(space->is_sandboxed))
		size = end_of_top_page(bottom) - bottom + WORD;
	size = size < STACK_COPY_SIZE ? size : STACK_COPY_SIZE;
	if (offset >= size)
		return (struct sampling){ .kind = PART_VOID };
	size = size - offset < STACK_PART_SIZE ? size - offset : STACK_PART_SIZE;
	return (struct sampling){ PART_BYTES, index, size / WORD };
}

static inline struct sampling fill_returns(struct space_state *space,
					   const struct site_descriptor *site,
					   const uint64_t *registers, size_t room,
					   struct stack_part *part)
{
	struct stack_walk walk = stack_walker_run(space, site, registers, part->words, room);

	if (walk.count > room || walk.count + SPARE_RETURNS < room)
		STORE(*depth_hint(space, registers[site->stack_register]), walk.count);
	part->kind = walk.count > room ? PART_VOID : walk.kind;
	part->size = walk.count > room ? 0 : walk.count * WORD;
	if (walk.kind == PART_VOID)
		return to_copy(space);
	return walk.count > room ? to_walk(walk.count) : (struct sampling){ .kind = PART_VOID };
}

static inline size_t copy_top_page(uint64_t bottom, uint64_t *out, size_t room)
{
	size_t count = 0;

	for (; count < room && bottom + (count + 1) * WORD <= end_of_top_page(bottom); count++)
		out[count] = ((const volatile uint64_t *)bottom)[count];
	return count * WORD;
}

/* Returns whether it has got all that it had room for. */
static inline bool fill_bytes(struct space_state *space, uint64_t bottom, struct sampling stage,
			      struct stack_part *part)
{
	long got = kernel_read(space, bottom + stage.index * STACK_PART_SIZE, part->words,
			       stage.words * WORD);

	if (got >= 0) {
		part->size = got;
		return got == stage.words * WORD;
	}
	part->kind = PART_CONFINED_BYTES;
	part->size = stage.index ? 0 : copy_top_page(bottom, part->words, stage.words);
	return false;
}

/* Returns the next stage. It is apart, so that a wait for room does not come on top of its frame.
 */
static __attribute__((noinline)) struct sampling
fill(struct space_state *space, const struct site_descriptor *site, const uint64_t *registers,
     struct sampling stage, struct stack_part *part)
{
	uint64_t bottom = registers[site->stack_register];

	*part = (struct stack_part){ bottom, LOAD(space->sampler.layout), stage.words * WORD,
				     stage.kind, stage.index };
	if (stage.kind == PART_RETURNS)
		return fill_returns(space, site, registers, stage.words, part);
	if (stage.kind == PART_BYTES)
		return fill_bytes(space, bottom, stage, part)
			       ? to_copy_part(space, site, registers, stage.index + 1)
			       : (struct sampling){ .kind = PART_VOID };
	for (size_t i = 0; i < stage.words; i++)
		((volatile uint64_t *)part->words)[i] = registers[i];
	return to_copy_part(space, site, registers, 0);
}

bool stack_sampler_run(struct space_state *space, const struct site_descriptor *site,
		       const uint64_t *registers, uint32_t tid)
{
	struct lane *lane = &space->ring->lanes[tid & space->lane_mask];
	struct sampling stage = to_walk(LOAD(*depth_hint(space, registers[site->stack_register])));

	for (int tries = 0; tid && tries < MAX_TRIES;) {
		size_t words = PART_HEAD_WORDS + stage.words;
		uint64_t position, *record = reserve(space, tid, words, false, &position);

		if (!record)
			break;
		stage = fill(space, site, registers, stage, (void *)(record + HEAD_WORDS));
		if (!finish(lane, record, position, tid, words, STACK_SITE)) {
			stage = to_walk(0);
			tries++;
			continue;
		}
		wake_reader(space, position, words);
		if (stage.kind == PART_VOID)
			return true;
	}
	count_loss(lane);
	return false;
}
