// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/gate.h"

#include "recorder/fetcher.h"
#include "recorder/lane_writer.h"

enum {
	POSITION_BITS = 48, /* of a floor; a hash of its owner is above them */
};

#define GOROUTINE_TOP ((uint64_t)1 << 40)

/* Where a hit is. */
struct gate_place {
	uint64_t *floor;
	uint64_t height; /* the frame's position, in the form of a floor; 0 if it has none */
	uint64_t *mark;
	uint64_t key; /* the mark of a skipped call at this position */
};

/* As in the pairing, a position on a goroutine's stack counts from its top, since that may move. */
static inline struct gate_place
locate(struct space_state *space, const struct site_descriptor *site, const uint64_t *registers)
{
	uint64_t position = registers[site->stack_register] + site->frame_distance;
	uint64_t goroutine =
		site->goroutine_register == NO_BASE ? 0 : registers[site->goroutine_register];
	const struct address_range *stack = (const struct address_range *)goroutine;

	if (stack && position >= stack->start && position <= stack->end)
		position += GOROUTINE_TOP - stack->end;
	else
		goroutine = 0;

	uint64_t owner = goroutine ?: identify(space), hash = owner * GOLDEN_RATIO;
	uint64_t tag = hash << FLOOR_BITS >> POSITION_BITS << POSITION_BITS;
	uint64_t key = position + goroutine * GOLDEN_RATIO;

	return (struct gate_place){
		.floor = space->floors[hash >> (64 - FLOOR_BITS)],
		.height = owner && !((position + 1) >> POSITION_BITS) ? tag | position : 0,
		.mark = &space->skipped[key * GOLDEN_RATIO >> (64 - SKIPPED_BITS)],
		.key = key,
	};
}

static inline bool is_below_floor(struct gate_place place)
{
	uint64_t floor = LOAD(*place.floor);

	return place.height && place.height < floor && !((place.height ^ floor) >> POSITION_BITS);
}

static inline bool take_mark(struct gate_place place)
{
	if (LOAD(*place.mark) != place.key)
		return false;
	STORE(*place.mark, 0);
	return true;
}

static inline enum gate_verdict judge_at(struct gate_place place, enum site_role role,
					 bool is_rejected)
{
	bool closes_frames = role == ROLE_RETURN || role == ROLE_POINT;

	/* The function that it jumps to may have exits to skip, so a jump leaves the mark. */
	if (role == ROLE_JUMP)
		is_rejected = LOAD(*place.mark) == place.key;
	else if (role == ROLE_RETURN)
		is_rejected = take_mark(place);
	if (is_rejected && is_below_floor(place)) {
		if (role == ROLE_ENTRY)
			STORE(*place.mark, place.key);
		return GATE_SKIP;
	}
	if (role == ROLE_ENTRY || role == ROLE_LONE_ENTRY)
		take_mark(place);
	STORE(*place.floor, closes_frames && place.height ? place.height + 1 : 0);
	return is_rejected ? GATE_RECORD_BLANK : GATE_RECORD;
}

/* Apart, so that its registers are not on the stack while the tests are made. */
static __attribute__((noinline)) enum gate_verdict judge(struct space_state *space,
							 const struct site_descriptor *site,
							 const uint64_t *registers,
							 bool is_rejected)
{
	if (!LOAD(space->has_rejected)) {
		if (!is_rejected)
			return GATE_RECORD;
		STORE(space->has_rejected, true);
	}
	return judge_at(locate(space, site, registers), site->role, is_rejected);
}

enum gate_verdict gate_judge(struct space_state *space, const struct site_descriptor *site,
			     const uint64_t *registers)
{
	bool is_rejected = site->first_test && !fetcher_passes_tests(space, site, registers);

	if (site->role == ROLE_LONE_ENTRY && is_rejected)
		return GATE_SKIP;
	return judge(space, site, registers, is_rejected);
}
