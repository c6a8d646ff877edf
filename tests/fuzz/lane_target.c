// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A lane of the jump engine's ring, as a hostile target might write it. A few bytes choose the
 * subject, the lane's position and the view. Then each deed takes three bytes, and a record one or
 * more for each word that it has. Records get a valid checksum, so that they reach the decoders.
 */
#include "base/clock.h"
#include "engine/jump/jump_capabilities.h"
#include "engine/jump/shared_ring.h"
#include "rig.h"

enum {
	SUBJECTS = 8,
	PLANS = 4,
	THREADS = 4,
	MOST_FILLS = 2 * MIN_LANE_SIZE / WORD,
};

enum lane_deed {
	LANE_HIT,
	LANE_UNFINISHED,
	LANE_ANY_RECORD,
	LANE_GAP,
	LANE_DAMAGE,
	LANE_MOVE_HEAD,
	LANE_CONTROL,
	LANE_DEEDS
};

struct subject {
	struct rig rig;
	struct arena arena;
	hit_format_vector formats;
};

struct trial {
	struct subject *subject;
	struct shared_ring ring;
	struct input input;
	uint64_t time_ns;
	uint64_t read_ns;
};

/* Planning would take longer than all the rest, so each plan is kept. */
static struct subject *subject_for(unsigned choices)
{
	static const unsigned plans[PLANS] = { 4, 1, 4 | 16, 4 };
	static struct subject subjects[SUBJECTS * PLANS];
	unsigned number = choices % COUNT_OF(subjects);
	struct subject *subject = &subjects[number];
	struct rig *rig = &subject->rig;

	if (rig->binary)
		return subject;
	rig->binary = fuzz_subject(number % SUBJECTS);
	if (number / SUBJECTS == PLANS - 1)
		vector_push(&rig->values.conditions, "ret != 1");
	rig_select_own(rig);
	if (rig_plan_sites(rig, &jump_capabilities, plans[number / SUBJECTS])) {
		vector_each(site, &rig->plan.sites)
			vector_push(&subject->formats, descriptor_format(*site, &subject->arena));
	}
	return subject;
}

static uint64_t *word_at(const struct lane_reader *reader, uint64_t position)
{
	return (uint64_t *)(reader->bytes + (position & (reader->size - WORD)));
}

static void write_record(struct trial *trial, uint64_t flags, size_t words, uint64_t name)
{
	const struct lane_reader *reader = trial->ring.lanes;
	uint64_t *record = word_at(reader, reader->lane->head);

	record[0] = record_tag(reader->lane->head) << TAG_SHIFT | words << SIZE_SHIFT | flags;
	record[2] = trial->time_ns | TIME_IS_NS;
	for (size_t i = HEAD_WORDS; i < words; i++)
		record[i] = rig_word(&trial->subject->rig, &trial->input);
	record[1] = record_seal(record[0], name, record, words);
	reader->lane->head += words * WORD;
}

static void do_deed(struct trial *trial, enum lane_deed deed)
{
	struct input *input = &trial->input;
	struct lane *lane = trial->ring.lanes->lane;
	unsigned who = input_byte(input), detail = input_byte(input);
	uint64_t tid = (RIG_TID + who % THREADS) & TID_MASK;
	size_t index = detail % trial->subject->formats.count;

	/* Time may go back, too. */
	trial->time_ns += who & 4 ? 50 * MILLISECOND : (who >> 3) - (who >> 7 << 8);
	if (deed == LANE_HIT || deed == LANE_UNFINISHED) {
		write_record(trial, tid | (deed == LANE_HIT ? IS_FINISHED : 0),
			     trial->subject->formats.items[index].words, index);
	} else if (deed == LANE_ANY_RECORD) {
		uint64_t flags = input_number(input, 3), words = input_number(input, 2);

		write_record(trial, flags, words & MAX_HIT_WORDS, input_number(input, 5));
	} else if (deed == LANE_GAP) {
		write_record(trial, tid | IS_FINISHED, HEAD_WORDS + detail % 3, GAP_SITE);
	} else if (deed == LANE_DAMAGE) {
		*word_at(trial->ring.lanes, lane->head - detail * WORD) ^=
			input_number(input, WORD);
	} else if (deed == LANE_MOVE_HEAD) {
		lane->head += (uint64_t)input_byte(input) << detail % 64;
	} else {
		((uint8_t *)lane)[detail % sizeof(*lane)] = input_byte(input);
	}
}

static void deliver(struct trial *trial, const struct lane_record *next)
{
	struct rig *rig = &trial->subject->rig;
	struct record record = { next->lost ? RECORD_LOST : RECORD_RESUMED, .lost = next->lost };
	/* A copy of its exact size, so that a decoder cannot read on unnoticed. */
	size_t size = next->words ? lane_record_size(next->words[0]) * WORD : WORD;
	AUTO(free) uint64_t *words = memory_zeroed(size);

	REQUIRE(next->time_ns >= trial->read_ns);
	trial->read_ns = next->time_ns;
	if (next->words &&
	    shared_ring_decode(&trial->ring, &trial->subject->formats,
			       memcpy(words, next->words, size), &record) != HIT_VALID)
		return;
	record.time_ns = next->time_ns;
	rig_deliver(rig, &record);
}

/* A final read must come to an end, whatever is in the lane. */
static void read_lane(struct trial *trial, bool is_final)
{
	static const struct tick_clock clock = { .ns_per_tick = 1 };
	struct lane_reader *reader = trial->ring.lanes;
	int fills = 0;

	do {
		REQUIRE(++fills < MOST_FILLS);
		lane_reader_fill(reader, &clock, 3600 * SECOND + trial->input.size, is_final);
		while (reader->taken < reader->records.count)
			deliver(trial, &reader->records.items[reader->taken++]);
	} while (is_final && reader->has_more);
}

static void close_ring(struct shared_ring *ring)
{
	lane_reader_free(ring->lanes);
	map_each(slot, &ring->writers)
		free(slot->value);
	map_free(&ring->writers);
	vector_free(&ring->loads);
}

int fuzz_lane(const uint8_t *bytes, size_t size)
{
	struct trial trial = { .input = { bytes, size }, .time_ns = SECOND };
	struct rig *rig = &(trial.subject = subject_for(input_byte(&trial.input)))->rig;
	struct lane lane = { .head = -(uint64_t)input_byte(&trial.input) * WORD };
	AUTO(free) uint8_t *memory = memory_zeroed(MIN_LANE_SIZE + LANE_SLACK);
	unsigned load;

	if (!trial.subject->formats.count)
		return 0;
	trial.ring.lanes[0] =
		(struct lane_reader){ &lane, memory, MIN_LANE_SIZE, .tail = lane.head };
	REQUIRE(shared_ring_add_load(&trial.ring, (struct file_load){ rig->binary, RIG_BIAS },
				     &load));
	for (pid_t i = 0; i < THREADS; i++)
		shared_ring_add_writer(
			&trial.ring, (RIG_TID + i) & TID_MASK,
			(struct ring_writer){ RIG_TID + (i & 2), .tid = RIG_TID + i });
	rig_begin(rig, &trial.input);
	while (trial.input.size) {
		unsigned what = input_byte(&trial.input);

		do_deed(&trial, (what & 15) < LANE_DEEDS ? what & 15 : LANE_HIT);
		if (what >= 0xc0)
			read_lane(&trial, what >= 0xe0);
	}
	read_lane(&trial, true);
	rig_end(rig);
	close_ring(&trial.ring);
	return 0;
}
