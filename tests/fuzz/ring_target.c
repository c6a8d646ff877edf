// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Four bytes choose the ring, the subject and the view. Then each record takes three bytes for
 * what happened, and one or more for each word that it has.
 */
#include "base/clock.h"
#include "rings.h"

enum {
	SUBJECTS = 8,
	PLANS = 4
};

void deed_damage(const struct deed *deed, struct buffer *record, size_t keep, struct input *input)
{
	if (!deed->is_damaged || record->length <= keep)
		return;

	size_t at = input_number(input, 2) % record->length;
	uint8_t change = input_byte(input);

	if (change)
		record->bytes[at] = (char)(record->bytes[at] ^ change);
	else if (at >= keep)
		record->length = at;
}

/* Planning would take longer than all the rest, so each plan is kept. */
static struct rig *rig_for(unsigned choices)
{
	static const unsigned plans[PLANS] = { 0, 2, 4 | 16, 0 };
	static struct rig rigs[SUBJECTS * PLANS];
	unsigned number = choices % COUNT_OF(rigs);
	struct rig *rig = &rigs[number];

	if (rig->binary)
		return rig;
	rig->binary = fuzz_subject(number % SUBJECTS);
	if (number / SUBJECTS == PLANS - 1)
		vector_push(&rig->values.conditions, "ret != 1");
	rig_select_own(rig);
	rig_plan(rig, plans[number / SUBJECTS]);
	return rig;
}

static struct deed read_deed(struct input *input, uint64_t time_ns)
{
	unsigned what = input_byte(input), who = input_byte(input);

	return (struct deed){
		.kind = (what & 15) < DEED_KINDS ? what & 15 : DEED_HIT,
		.pid = RIG_TID + (who & 2),
		.tid = RIG_TID + (who & 3),
		.time_ns = time_ns + (who & 4 ? 50 * MILLISECOND : who >> 3),
		.detail = input_byte(input),
		.is_damaged = what >= 0xe0,
	};
}

int fuzz_ring(const uint8_t *bytes, size_t size)
{
	struct input input = { bytes, size };
	const struct ring_writer *writer = input_byte(&input) & 1 ? &perf_writer : &ftrace_writer;
	struct rig *rig = rig_for(input_byte(&input));

	if (!rig->probes.by_id.count)
		return 0;

	AUTO(ring_close) struct ring *ring = writer->open(rig);

	rig_begin(rig, &input);
	for (struct deed deed = { .time_ns = 1 }; input.size;) {
		deed = read_deed(&input, deed.time_ns);
		writer->write(ring, rig, &deed, &input);
		merge_refill(&ring->merge);
		for (struct record *record; (record = ring_next(ring, UINT64_MAX));)
			rig_deliver(rig, record);
	}
	rig_end(rig);
	return 0;
}
