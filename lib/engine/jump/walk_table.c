// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The recorder's walk must not fault. So it may read by a rule only once that rule has led to a
 * return address, which the careless unwind table at the top of a fiber's stack does not, even if a
 * pointer to code lies above; and only in pages where frames have been found from the same page of
 * the same stack.
 */
#include "engine/jump/walk_table.h"

#include "arch/location.h"
#include "base/clock.h"
#include "unwind/simple_rule.h"

static uint64_t key_of(const struct walk_entry *entry)
{
	return entry->key_xor_value ^ entry->value;
}

/* In a full bucket the victim is by chance, so that two keys do not drive each other out for good.
 */
static void put(struct walk_table *table, uint64_t key, uint64_t value)
{
	struct walk_entry *bucket = table->buckets[walk_bucket(key)];
	size_t way = 0;

	while (way < WALK_WAYS && bucket[way].value && key_of(&bucket[way]) != key)
		way++;
	if (way == WALK_WAYS)
		way = walk_bucket(clock_now_ns()) % WALK_WAYS;
	__atomic_store_n(&bucket[way].value, value, __ATOMIC_RELAXED);
	__atomic_store_n(&bucket[way].key_xor_value, key ^ value, __ATOMIC_RELAXED);
}

static bool pack(const struct simple_rule *simple, bool is_proven, union walk_rule *out)
{
	static const enum walk_kind kinds[] = {
		[SIMPLE_OUTERMOST] = WALK_OUTERMOST,
		[SIMPLE_UNKNOWN] = WALK_UNKNOWN,
		[SIMPLE_LINKED] = WALK_LINKED,
		[SIMPLE_STACKED] = WALK_STACKED,
	};

	*out = (union walk_rule){
		.kind = simple->kind == SIMPLE_STACKED && !is_proven ? WALK_UNTRIED
								     : kinds[simple->kind],
		.is_from_frame = simple->is_from_frame,
		.keeps_frame = simple->keeps_frame,
		.saves_frame = simple->saves_frame,
		.cfa_offset = simple->cfa_offset / WORD,
		.return_offset = simple->return_offset / WORD,
		.frame_offset = simple->frame_offset / WORD,
	};
	return (int64_t)out->cfa_offset * WORD == simple->cfa_offset &&
	       (int64_t)out->return_offset * WORD == simple->return_offset &&
	       (int64_t)out->frame_offset * WORD == simple->frame_offset;
}

void walk_table_learn(struct walk_table *table, struct walk_origin origin,
		      const unwind_step_vector *steps)
{
	uint64_t salt = walk_salt(origin.layout), reach = 0;
	uint64_t page_key = WALK_PAGE_KEY(origin.stack_pointer) + salt;
	bool is_proven = true;

	vector_each(step, steps) {
		uint64_t key =
			(step == steps->items ? WALK_SITE_KEY(origin.site_name) : step->pc) + salt;
		struct simple_rule simple;
		union walk_rule rule;

		is_proven = is_proven && step < vector_last(steps) &&
			    simple_rule_is_at_return(step + 1);
		if (!simple_rule_of(step, &simple) || !pack(&simple, is_proven, &rule))
			break;

		uint64_t known = walk_table_get(table, key);

		if (rule.kind == WALK_UNTRIED ? !known : known != rule.word)
			put(table, key, rule.word);
		if (rule.kind == WALK_STACKED)
			reach = (step[1].stack_pointer + simple.return_offset) |
				(STACK_PAGE_SIZE - 1);
	}
	if (reach && reach >= walk_table_get(table, page_key))
		put(table, page_key, reach + 1);
}
